no shader
