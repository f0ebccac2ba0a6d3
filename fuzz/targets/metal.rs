#![no_main]

spivot_fuzz::target!(Metal);
