// Faults, each beside harmless code that looks like it. test_findings.py puts each case into a
// shader of 64 invocations. A line "//// NAME: FINDING [SETTING...]" starts one; "here" marks the
// line of the finding, and "other" its second place. What is above "main:" is global.
//
// There are the buffers x (0, 1, 2, ...), y and u, of 64 elements for each workgroup; `shared float
// s[64]`; the local index i and the global one g; and the push constant n, which is 1.

//// write_past_buffer: out-of-bounds
y[i + n] = x[i]; // here
//// read_past_buffer: out-of-bounds
y[i] = x[i + n]; // here
//// read_past_buffer_unused: out-of-bounds
float v = x[i + n]; // here
if (i < 63) y[i] = v;
//// read_before_buffer: out-of-bounds
y[i] = x[int(i) - int(n)]; // here
//// index_that_wraps_to_a_good_address: out-of-bounds
y[i] = x[i + (n << 30)]; // here
//// index_of_64_bits: out-of-bounds
layout(buffer_reference) buffer Floats { float at[]; };
main:
y[i] = Floats(address + (uint64_t(n) << 32)).at[i]; // here
//// past_shared: out-of-bounds
s[i + n] = x[i]; // here
//// past_local: out-of-bounds
float a[4] = float[](x[0], x[1], x[2], x[3]);
y[i] = a[n + 3]; // here
//// past_local_in_unrolled_loop: out-of-bounds
float a[4];
for (int k = 0; k <= 4; k++) a[k] = x[k]; // here
y[i] = a[2];
//// past_inner_array_inside_outer: out-of-bounds
shared float tile[8][8];
main:
tile[i / 8][i % 8] = x[i];
barrier();
y[i] = tile[0][7 + n]; // here
//// past_outer_array: out-of-bounds
shared float tile[8][8];
main:
tile[i / 8 + n][i % 8] = x[i]; // here
//// past_constant_table: out-of-bounds
const float table[8] = float[](1, 2, 3, 4, 5, 6, 7, 8);
main:
y[i] = table[i % 9]; // here
//// past_vector: out-of-bounds
vec4 v = vec4(x[0], x[1], x[2], x[3]);
y[i] = v[n + 3]; // here
//// past_vector_value: out-of-bounds
y[i] = (vec4(x[i]) * 2)[n + 3]; // here
//// past_buffer_by_address: out-of-bounds
layout(buffer_reference) buffer Floats { float at[]; };
main:
y[i] = Floats(address).at[i + n]; // here
//// negative_index_by_address: out-of-bounds
layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };
main:
y[i] = Floats(address + 4 * 63).at[-int(i)]; // here
//// null_address: out-of-bounds
layout(buffer_reference) buffer Floats { float at[]; };
main:
y[i] = Floats(uint64_t(n - 1)).at[i]; // here
//// past_buffer_atomically: out-of-bounds
atomicAdd(u[i + n], 1); // here
//// nothing_bound: out-of-bounds
layout(binding = 9) buffer Z { float z[]; };
main:
z[i] = 1; // here
//// past_descriptors: out-of-bounds
layout(binding = 0) readonly buffer Many { float at[]; } many[2];
main:
y[i] = many[n].at[i]; // here
//// loose_read_used: out-of-bounds loose
float v = x[i + n]; // here
y[i] = v; // other
//// loose_write: out-of-bounds loose
y[i + n] = 1; // here
//// robustness_is_not_for_shared: out-of-bounds robust
s[i + n] = 1; // here
//// loose_read_unused: none loose
float v = x[i + n];
if (i < 63) y[i] = v;
//// robust_accesses: none robust
y[i + n] = x[i + n];
//// guarded_read: none
y[i] = i + n < 64 ? x[i + n] : 0;
//// guarded_by_length: none
if (i + n < x.length() && x[i + n] > 0) y[i] = 1;
//// address_moved_back: none
layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };
main:
y[i] = Floats(address + 4 * 63 - 4 * i).at[0];
//// unbound_but_not_reached: none
layout(binding = 9) buffer Z { float z[]; };
main:
if (n == 0) z[i] = 1;

//// no_barrier: race
s[i] = x[i]; // other
y[i] = s[63 - i]; // here
//// no_barrier_between_neighbours: race
s[i] = x[i]; // other
y[i] = s[i ^ 1]; // here
//// read_before_write: race
y[i] = s[63 - i]; // other
s[i] = x[i]; // here
//// write_after_read: race
s[i] = x[i];
barrier();
float v = s[63 - i]; // other
s[i] = v * 2; // here
//// write_of_the_same_after_read: race
s[i] = 0;
barrier();
y[i] = s[63 - i]; // other
s[i] = 0; // here
//// last_reader_writes: race
if (i == 0) s[0] = 1;
barrier();
y[i] = s[0]; // other
if (i == 63) s[0] = 2; // here
//// write_after_many_reads: race
s[i] = x[i];
barrier();
float sum = s[63 - i]; // other
for (uint k = 0; k < 1100 * n; k++) sum += s[i];
s[i] = sum; // here
//// tile_loop_lacks_second_barrier: race
float sum = 0;
for (uint k = 0; k <= n; k++) {
    s[i] = x[i] + k; // here
    barrier();
    sum += s[63 - i]; // other
}
y[i] = sum;
//// memory_barrier_alone: race
s[i] = x[i]; // other
memoryBarrierShared();
y[i] = s[63 - i]; // here
//// subgroup_barrier_across_subgroups: race sizes=4,32
s[i] = x[i]; // other
subgroupBarrier();
y[i] = s[63 - i]; // here
//// subgroup_barrier_after_reads_of_all: race sizes=4,32
if (i == 0) s[0] = 1;
barrier();
y[i] = s[0]; // other
subgroupBarrier();
if (i == 63) s[0] = 2; // here
//// all_write_one_place: race
y[0] = x[i]; // here other
//// workgroups_write_one_place: race groups=3
y[i] = x[g]; // here other
//// workgroup_reads_an_earlier_one: race groups=3
y[g] = x[g]; // other
barrier();
if (g >= 64) u[g] = uint(y[g - 64]); // here
//// workgroup_reads_a_later_one: race groups=3
if (g < 128) u[g] = uint(y[g + 64]); // other
y[g] = x[g]; // here
//// bytes_by_read_modify_write: race
uint word = u[i / 4]; // other
u[i / 4] = word | 1 << i % 4 * 8; // here
//// vector_over_scalars: race
layout(binding = 1) buffer Y4 { vec4 y4[]; };
main:
if (i < 16) y4[i] = vec4(1); // other
if (i == 20) y[2] = 3; // here
//// atomic_after_plain_start: race
shared uint count;
main:
if (i == 0) count = 0; // other
atomicAdd(count, 1); // here
//// plain_read_after_atomics: race
shared uint count;
main:
if (i == 0) count = 0;
barrier();
u[i] = atomicAdd(count, 1); // other
y[i] = count; // here
//// last_workgroup_without_fence: race groups=3
if (i == 0) {
    y[gl_WorkGroupID.x] = 1; // other
    if (atomicAdd(u[0], 1) == 2) y[3] = y[0]; // here
}
//// agreeing_writers_then_another_value: race
s[0] = 1; // other
if (i == 63) s[0] = 2; // here
//// agreeing_writers_and_another_reader: race
if (i < 2) s[0] = 1; // other
if (i == 9) y[0] = s[0]; // here
//// agreeing_writers_and_a_reader_between: race
if (i % 9 == 0) s[0] = 1; // other
if (i == 10) y[0] = s[0]; // here
//// agreeing_workgroups_and_another_reader: race groups=2
if (i == 0) y[0] = 1; // other
if (g == 70) u[0] = uint(y[0]); // here
//// scattered_writers_read_their_own: none groups=3
if (i % 9 == 5) y[0] = 1;
if (i % 9 == 0) y[0] = 1;
if (i % 9 == 0 || i % 9 == 5) u[g] = uint(y[0]);
//// barrier: none
s[i] = x[i];
barrier();
y[i] = s[63 - i];
//// barrier_for_a_buffer: none groups=3
y[g] = x[g];
memoryBarrierBuffer();
barrier();
u[g] = uint(y[g ^ 63]);
//// own_element: none groups=3
s[i] = x[g];
s[i] *= 2;
y[g] += s[i];
//// broadcast: none groups=3
if (i == 0) s[0] = x[0];
barrier();
y[g] = s[0] + x[1];
//// agreeing_writers: none groups=3
s[0] = n;
y[0] = s[0];
u[g] = uint(y[0]);
//// neighbouring_bytes: none groups=3
layout(binding = 2) buffer Bytes { uint8_t bytes[]; };
main:
bytes[i * 3 + gl_WorkGroupID.x] += uint8_t(g);
//// components_of_one_vector: none
shared vec4 vectors[16];
main:
vectors[i / 4][i % 4] = x[i];
barrier();
y[i] = dot(vectors[i % 16], vec4(1));
//// subgroup_barrier: none
s[i] = x[i];
subgroupBarrier();
y[i] = s[i ^ 3];
//// tree_reduction: none
s[i] = x[i];
for (uint step = 32 * n; step > 0; step /= 2) {
    barrier();
    if (i < step) s[i] += s[i + step];
}
if (i == 0) y[0] = s[0];
//// histogram: none groups=3
shared uint bins[4];
main:
if (i < 4) bins[i] = 0;
barrier();
atomicAdd(bins[i % 4], 1);
barrier();
if (i < 4) atomicAdd(u[i], bins[i]);
//// slots_from_a_counter: none groups=3
y[atomicAdd(u[0], 1)] = x[g];
//// last_workgroup: none groups=3
shared bool is_last;
main:
y[g] = x[g];
memoryBarrierBuffer();
barrier();
if (i == 0) is_last = atomicAdd(u[0], 1) == 2;
barrier();
if (is_last) {
    u[1 + i] = uint(y[i] + y[64 + i]);
    if (i == 0) u[0] = 0;
}

//// unwritten_local: uninitialised
float total;
for (uint k = 0; k < n; k++) total += x[k];
y[i] = total; // here
//// unwritten_on_one_path: uninitialised
float v;
if (i < 63) v = x[i];
y[i] = v; // here
//// unwritten_element: uninitialised
float a[4];
for (uint k = 0; k < 3 * n; k++) a[k] = x[k];
y[i] = a[i % 4]; // here
//// unwritten_component: uninitialised
vec4 v;
v.xyz = vec3(x[i]);
y[i] = dot(v, vec4(1, 1, 1, 0)); // here
//// unwritten_shared: uninitialised
if (i < 32) s[i] = x[i];
barrier();
float v = s[63 - i]; // other
y[i] = v; // here
//// shared_of_the_last_workgroup: uninitialised groups=2
if (gl_WorkGroupID.x == 0) s[i] = x[i];
y[g] = s[i]; // here other
//// local_of_the_last_call: uninitialised
float get(bool sets) { float v; if (sets) v = 1; return v; }
main:
for (uint k = 0; k <= n; k++) y[i] = get(k == 0); // here
//// garbage_decides_branch: uninitialised
if (s[i] > 0) y[i] = 1; // here other
//// garbage_decides_address: uninitialised
uint k;
if (i < 63) k = i;
y[i] = x[k]; // here
//// garbage_through_shared: uninitialised
float v;
if (i != 5) v = 1;
s[i] = v;
barrier();
y[i] = s[63 - i]; // here
//// garbage_through_subgroup: uninitialised
float v;
if (i != 1) v = 1;
float sum = subgroupAdd(v);
if (i == 0) y[0] = sum; // here
//// garbage_used_twice: uninitialised
float v;
if (n == 0) v = 1;
y[i] = v; // here
u[i] = uint(v);
//// unwritten_output_accumulated: uninitialised unwritten
y[i] += x[i]; // here other
//// atomic_on_unwritten: uninitialised
shared uint count;
main:
atomicAdd(count, 1); // other
barrier();
u[i] = count; // here
//// word_partly_packed: uninitialised
uint word;
for (int k = 0; k < 7; k++) word = bitfieldInsert(word, i, 4 * k, 4);
u[i] = word; // here
//// garbage_shifted_by_its_sign: uninitialised
int word;
word = word << 28 | 5;
u[i] = word >> 28 + n & 0xF0; // here
//// garbage_chooses_a_partly_packed_word: uninitialised
uint word;
bool flag;
uint low = word << 8 | 1;
u[i] = mix(low, low, flag) & 0xFF; // here
//// word_packed_in_parts: none
uint inserted, shifted, masked;
for (int k = 0; k < 8 * n; k++) inserted = bitfieldInsert(inserted, i, 4 * k, 4);
for (int k = 0; k < 4; k++) shifted = shifted << 8 | i;
masked = masked & 0xFFFF0000 | i;
u[i] = inserted + shifted + bitfieldExtract(int(masked), 0, 16);
//// garbage_packed_beside_a_number: none
vec2 pair;
u8vec4 bytes;
pair.y = x[i];
bytes.z = uint8_t(i);
y[i] = unpackHalf2x16(packHalf2x16(pair)).y + unpackHalf2x16(packHalf2x16(pair.yx)).x;
u[i] = unpack8(pack32(bytes)).z;
//// garbage_not_selected: none
if (i < 32) s[i] = x[i];
barrier();
float v = s[i];
y[i] = i < 32 * n ? v : 0.0;
//// garbage_copied_and_computed: none
float v;
if (n == 0) v = 1;
s[i] = v * 2;
barrier();
float w = s[63 - i] + 1;
y[i] = mix(w, x[i], n == 1);
//// garbage_in_another_component: none
vec4 v;
v.xy = vec2(x[i]);
v = v * 2 + 1;
y[i] = v.x + v.y;
//// garbage_in_another_member: none
struct Pair { float used, unused; };
float first(Pair pair) { return pair.used; }
main:
Pair pair;
pair.used = x[i];
y[i] = first(pair);
//// garbage_masked_away: none
uint bits;
bool flag;
if (n == 0) { bits = 1; flag = true; }
bool no = n == 0;
bool yes = n == 1;
u[i] = (bits & (n - 1)) + bits * (n - 1) + uint(flag && no) + uint(flag || yes);
//// garbage_in_lanes_not_asked: none
float v;
if (i % 4 == 0) v = x[i];
y[i] = subgroupBroadcastFirst(v) + subgroupShuffle(v, 0);
//// unwritten_buffer_copied: none unwritten
layout(binding = 2) buffer Copy { float copy[]; };
main:
copy[i] = y[i];
//// unwritten_output_overwritten: none unwritten
y[i] = 1;
y[i] += x[i];

//// early_return: divergent-barrier
if (i >= 60 + n) return;
s[i] = x[i];
barrier(); // here
y[i] = s[0];
//// barrier_in_branch: divergent-barrier
if (i < 32) barrier(); // here
//// barrier_in_uneven_loop: divergent-barrier
for (uint k = i; k < 100; k += 64) barrier(); // here
//// barrier_called_on_both_sides: divergent-barrier
void wait() { barrier(); } // here
main:
if (i < 32) wait(); else wait();
//// whole_workgroup_returns: none groups=3
if (gl_WorkGroupID.x == n) return;
barrier();
//// barrier_after_divergence: none
float f(uint k) { if (k > 9) return 1; for (uint j = 0; j < k; j++) if (j == 4) return 2; return 3; }
main:
for (uint k = 0; k < 3 * n; k++) {
    for (uint j = 0; j < i; j++) { if (j == 7) continue; if (j == 20) break; y[i] += f(j); }
    switch (i % 3) { case 0: y[i] += 1; case 1: y[i] += 2; break; default: break; }
    barrier();
}
//// return_after_last_barrier: none
barrier();
if (i >= 60) return;
y[i] = 1;

//// divide_by_zero: undefined
uint q = i / (n - 1); // here
u[i] = q; // other
//// remainder_by_zero: undefined
u[i] = uint(uint64_t(i) % uint64_t(n - 1)); // here other
//// negative_remainder: undefined
u[i] = (int(i) - int(n)) % 4; // here other
//// least_integer_by_minus_one: undefined
u[i] = int(n << 31) / -int(n); // here other
//// wide_shift: undefined
u[i] = 1u << i; // here other
//// wide_shift_of_16_bits: undefined
u[i] = uint(uint16_t(i) >> (15 + n)); // here other
//// wide_bit_field: undefined
u[i] = bitfieldExtract(i, 30, 2 + int(n)); // here other
//// float_out_of_range: undefined
u[i] = uint(x[i] - 2); // here other
//// crossed_clamp: undefined
u[i] = clamp(i, n, n - 1); // here other
//// negative_base: undefined
y[i] = pow(x[i] - 1, 2.0); // here other
//// shuffle_from_outside: undefined
y[i] = subgroupShuffle(x[i], gl_SubgroupSize + n - 1); // here other
//// shuffle_from_inactive: undefined
if (i % 2 == 0) y[i] = subgroupShuffleXor(x[i], 1); // here other
//// assumes_32_lanes: undefined sizes=4,16
float sum = x[i];
for (uint step = 16; step > 0; step /= 2) sum += subgroupShuffleXor(sum, step); // here
y[i] = sum; // other
//// cluster_too_large: undefined sizes=4
y[i] = subgroupClusteredAdd(x[i], 8); // here other
//// quotient_not_selected: none
uint q = 64 / i;
u[i] = i != 0 ? q : 0;
//// shuffle_down_reduction: none
float sum = x[i];
for (uint step = min(gl_SubgroupSize, 64) / 2; step > 0; step /= 2) sum += subgroupShuffleDown(sum, step);
if (subgroupElect()) y[i] = sum;
//// results_at_their_limits: none
u[i] = (1u << i % 32) + bitfieldExtract(i, 32, int(n) - 1) + uint(x[i] - 0.5) + clamp(i, n, n);

//// overflow_of_exp: overflow
float e = exp(x[i] * 2); // here
float ratio = e / (e + 1);
y[i] = ratio; // other
//// overflow_of_half: overflow
float16_t h = float16_t(x[i] * 1000) * float16_t(2); // here
s[i] = float(h);
barrier();
y[i] = s[63 - i]; // other
//// zero_by_zero: overflow
y[i] = x[i] / x[i]; // here other
//// overflow_of_double: overflow
double big = double(x[i]) * 1e308lf; // here
y[i] = float(big * 0.0lf); // other
//// overflow_in_subgroup_sum: overflow
y[i] = subgroupAdd(3e38 + x[i]); // here other
//// overflow_made_finite: none
y[i] = 1 / (1 + exp(x[i] * 2)) + min(1 / x[i], 1);
//// overflow_tested_for: none
float ratio = x[i] / x[i];
y[i] = isnan(ratio) ? 0 : ratio;
//// infinity_on_purpose: none
y[i] = uintBitsToFloat(0xFF800000) + x[i];
