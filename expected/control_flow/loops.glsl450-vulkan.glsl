#version 450

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) buffer Data {
    int limit;
    int total;
    int items[8];
} storage;

bool bump() {
    int _1 = storage.total + 1;
    storage.total = _1;
    return _1 > 3;
}

void main() {
    if (any(notEqual(gl_WorkGroupID, uvec3(0u)))) {
        return;
    }
    for (int i = 0; i < 8; i++) {
        switch (storage.items[i] & 3) {
            case 0: {
                continue;
            }
            case 1: {
                storage.total += 2;
            }
            default: {
                storage.total *= 3;
                break;
            }
        }
        storage.items[i] = storage.total;
    }
    int left = storage.limit & 7;
    while (true) {
        bool _1 = left > 0 && bump();
        if (!_1) {
            break;
        }
        left -= 2;
    }
    do {
        left++;
    } while (left < 3);
    storage.limit = left;
}
