// `value` points to 1000.

KERNEL print(u32* value) { printf("work-item %u reads %u and %.2f\n", threadIdx.x, *value, *value / 16.0); }

KERNEL trap(u32* value) {
    if (*value == 1000) __builtin_trap();
}

KERNEL overrun_the_stack(u32* value) {
    volatile u32 few[4] = {};
    *value = few[*value];
}

KERNEL cube_map(f32* value) { *value = __builtin_amdgcn_cubeid(*value, 1, 2); }

// Bits 0 and 1 of the mode choose the rounding.
KERNEL round_upwards(f32* value) {
    __builtin_amdgcn_s_setreg(0x801, 1);
    *value += 1;
}
