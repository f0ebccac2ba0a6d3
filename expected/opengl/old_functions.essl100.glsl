#version 100

precision highp float;
precision highp int;

float spv_trunc(float a) {
    return a < 0.0 ? ceil(a) : floor(a);
}

vec4 spv_trunc(vec4 a) {
    return vec4(spv_trunc(a.x), spv_trunc(a.y), spv_trunc(a.z), spv_trunc(a.w));
}

float spv_roundEven(float a) {
    float low = floor(a);
    float rest = a - low;
    return rest > 0.5 || (rest == 0.5 && mod(low, 2.0) == 1.0) ? low + 1.0 : low;
}

vec4 spv_roundEven(vec4 a) {
    return vec4(spv_roundEven(a.x), spv_roundEven(a.y), spv_roundEven(a.z), spv_roundEven(a.w));
}

float spv_sinh(float a) {
    return 0.5 * (exp(a) - exp(-a));
}

float spv_cosh(float a) {
    return 0.5 * (exp(a) + exp(-a));
}

float spv_tanh(float a) {
    float decay = exp(-2.0 * abs(a));
    return sign(a) * (1.0 - decay) / (1.0 + decay);
}

float spv_asinh(float a) {
    return sign(a) * log(abs(a) + sqrt(a * a + 1.0));
}

float spv_acosh(float a) {
    return log(a + sqrt(a * a - 1.0));
}

float spv_atanh(float a) {
    return 0.5 * log((1.0 + a) / (1.0 - a));
}

bool spv_isnan(float a) {
    return !(a < 0.0 || a >= 0.0);
}

bool spv_isinf(float a) {
    return abs(a) > 3.402823466e38;
}

int spv_abs(int a) {
    return a < 0 ? -a : a;
}

int spv_sign(int a) {
    return int(a > 0) - int(a < 0);
}

int spv_min(int a, int b) {
    return a < b ? a : b;
}

int spv_max(int a, int b) {
    return a > b ? a : b;
}

int spv_clamp(int a, int b, int c) {
    return a < b ? b : a > c ? c : a;
}

int spv_mod(int a, int b) {
    int x = a < 0 ? -a : a;
    int y = b < 0 ? -b : b;
    int rest = a < 0 ? x / y * y - x : x - x / y * y;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

float spv_select(bool a, float b, float c) {
    return a ? b : c;
}

vec4 spv_select(bvec4 a, vec4 b, vec4 c) {
    return vec4(spv_select(a.x, b.x, c.x), spv_select(a.y, b.y, c.y), spv_select(a.z, b.z, c.z), spv_select(a.w, b.w, c.w));
}

float spv_determinant(mat2 a) {
    return a[0].x * a[1].y - a[1].x * a[0].y;
}

float spv_determinant(mat3 a) {
    return dot(a[0], cross(a[1], a[2]));
}

float spv_determinant(mat4 a) {
    vec3 s = cross(a[0].xyz, a[1].xyz);
    vec3 t = cross(a[2].xyz, a[3].xyz);
    vec3 u = a[0].xyz * a[1].w - a[1].xyz * a[0].w;
    vec3 v = a[2].xyz * a[3].w - a[3].xyz * a[2].w;
    return dot(s, v) + dot(t, u);
}

mat2 spv_inverse(mat2 a) {
    return mat2(a[1].y, -a[0].y, -a[1].x, a[0].x) / (a[0].x * a[1].y - a[1].x * a[0].y);
}

mat3 spv_inverse(mat3 a) {
    vec3 p = cross(a[1], a[2]);
    vec3 q = cross(a[2], a[0]);
    vec3 r = cross(a[0], a[1]);
    return mat3(p.x, q.x, r.x, p.y, q.y, r.y, p.z, q.z, r.z) / dot(a[0], p);
}

mat4 spv_inverse(mat4 a) {
    vec3 s = cross(a[0].xyz, a[1].xyz);
    vec3 t = cross(a[2].xyz, a[3].xyz);
    vec3 u = a[0].xyz * a[1].w - a[1].xyz * a[0].w;
    vec3 v = a[2].xyz * a[3].w - a[3].xyz * a[2].w;
    vec4 p = vec4(cross(a[1].xyz, v) + t * a[1].w, -dot(a[1].xyz, t));
    vec4 q = vec4(cross(v, a[0].xyz) - t * a[0].w, dot(a[0].xyz, t));
    vec4 r = vec4(cross(a[3].xyz, u) + s * a[3].w, -dot(a[3].xyz, s));
    vec4 w = vec4(cross(u, a[2].xyz) - s * a[2].w, dot(a[2].xyz, s));
    mat4 adjugate = mat4(p.x, q.x, r.x, w.x, p.y, q.y, r.y, w.y, p.z, q.z, r.z, w.z, p.w, q.w, r.w, w.w);
    return adjugate / (dot(s, v) + dot(t, u));
}

mat4 spv_outerProduct(vec4 a, vec4 b) {
    mat4 product;
    for (int i = 0; i < 4; i++) {
        product[i] = a * b[i];
    }
    return product;
}

mat4 spv_transpose(mat4 a) {
    mat4 turned;
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < 4; j++) {
            turned[i][j] = a[j][i];
        }
    }
    return turned;
}

float total(inout float numbers[3]) {
    return numbers[0] + numbers[1] * numbers[2];
}

vec4 row(inout int which, inout int n, inout vec4 x) {
    mat4 m = mat4(vec4(3.0, x.x, 1.0, 0.0), vec4(0.5, 4.0, x.y, 1.0), vec4(1.0, 0.0, -5.0, x.z), vec4(x.w, 1.0, 2.0, 6.0));
    vec4 r = vec4(0.0);
    for (int once = 0; once < 1; once++) {
        bool has_begun = false;
        bool _1 = which == 5;
        bool _2 = which == 0 || which == 1 || which == 2 || which == 3 || which == 4;
        if (which == 0) {
            return spv_trunc(x);
        }
        if (which == 1) {
            return spv_roundEven(x);
        }
        if (which == 2) {
            return vec4(spv_sinh(x.x / 2.0), spv_cosh(x.y / 2.0), spv_tanh(x.z), spv_asinh(x.w));
        }
        if (which == 3) {
            return vec4(spv_acosh(abs(x.x) + 1.0), spv_atanh(x.y / 4.0), spv_isnan(x.z) ? 1.0 : 0.0, spv_isinf(x.w) ? 1.0 : 0.0);
        }
        if (which == 4) {
            return vec4(float(spv_abs(n)), float(spv_sign(n)), float(spv_min(n, 1)), float(spv_max(n, -1)));
        }
        if (which == 5) {
            return vec4(float(spv_clamp(n, -2, 3)), float(spv_mod(n + 8, 3)), float((n - spv_mod(n, 2)) / 2), float(spv_mod(n, 4)));
        }
        if (which == 6) {
            return spv_select(lessThan(x, vec4(0.0)), x.wzyx, x);
        }
        if (which == 7) {
            return vec4(spv_determinant(mat2(m[0].xy, m[1].xy)), spv_determinant(mat3(m[0].xyz, m[1].xyz, m[2].xyz)), spv_determinant(m) / 8.0, float(n * 2)) / vec4(16.0);
        }
        if (which == 8) {
            float _3 = spv_trunc(x.z);
            r.x = _3;
            return vec4(spv_inverse(mat2(m[0].xy, m[1].xy)) * x.xy, x.z - _3, r.x) * 2.0;
        }
        if (which == 9) {
            return (spv_inverse(mat3(m[0].xyz, m[1].xyz, m[2].xyz)) * x.xyz).xyzx * 4.0;
        }
        if (which == 10) {
            return spv_inverse(m) * vec4(4.0, 8.0, -6.0, 10.0);
        }
        if (which == 11) {
            return spv_transpose(spv_outerProduct(x, vec4(1.0, 0.5, 0.0, -1.0)))[1];
        }
        if (which == 12) {
            has_begun = true;
            r.x = 1.0;
        }
        if (has_begun || !(_2 || _1 || which == 6 || which == 7 || which == 8 || which == 9 || which == 10 || which == 11 || which == 12 || which == 13 || which == 14)) {
            has_begun = true;
            r.y = 2.0;
        }
        if (has_begun || which == 13) {
            float param[3];
            param[0] = 0.5;
            param[1] = 1.5;
            param[2] = -2.0;
            r.z = total(param);
            break;
        }
        if (which == 14) {
            for (int i = 0; i < 4; i++) {
                int _4 = i + n;
                bool is_leaving = false;
                for (int once_1 = 0; once_1 < 1; once_1++) {
                    bool has_begun_1 = false;
                    if (_4 == 0) {
                        is_leaving = true;
                        break;
                    }
                    if (_4 == 1) {
                        has_begun_1 = true;
                        r.x += 1.0;
                    }
                    if (has_begun_1 || _4 == 2) {
                        r.y += 1.0;
                        break;
                    }
                }
                if (is_leaving) {
                    continue;
                }
                r.z += 1.0;
            }
            break;
        }
    }
    return r;
}

void main() {
    float widened = gl_FragCoord.x;
    int n = int(widened) - 8;
    float widened_1 = gl_FragCoord.y;
    int param = int(widened_1);
    int param_1 = n;
    vec4 param_2 = vec4(0.25, -0.375, 0.125, 0.5) * float(n);
    gl_FragData[0] = row(param, param_1, param_2) / vec4(16.0) + vec4(0.5);
}
