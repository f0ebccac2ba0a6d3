// snapshot: vulkan1.0 msl3.2 auto-bind reflect
precision mediump float;
struct Material { sampler2D map; vec3 tint; };
uniform float time;
uniform Material material;
varying vec2 uv;

void main() {
    vec4 texel = texture2D(material.map, uv + time);
    if (texel.a < 0.5) discard;
    gl_FragColor = vec4(texel.rgb * material.tint, 1.0);
}
