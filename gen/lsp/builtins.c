#include "lsp/builtins.h"

#include "source/glob.h"
#include "template/template.h"

#include <string.h>

// Braces in a name stand for each of the words between them.
static const struct {
    const char *declaration;
    const char *meaning;
} declarations[] = {
    {"genType radians(genType degrees)", "Degrees as radians."},
    {"genType degrees(genType radians)", "Radians as degrees."},
    {"genType {sin,cos,tan,sinh,cosh,tanh}(genType angle)", "The angle is in radians."},
    {"genType {asin,acos,atan,asinh,acosh,atanh}(genType x)", "Gives radians."},
    {"genType atan(genType y, genType x)", "The angle of (x, y), from -pi to pi."},
    {"genType pow(genType x, genType y)", "Undefined if x < 0, or if x = 0 and y <= 0."},
    {"genType {exp,exp2}(genType x)", "e or 2 to the power x."},
    {"genType {log,log2}(genType x)", "To the base e or 2. Undefined if x <= 0."},
    {"genType sqrt(genType x)", "Undefined if x < 0."},
    {"genType inversesqrt(genType x)", "1 / sqrt(x). Undefined if x <= 0."},
    {"genType {abs,sign,floor,ceil,trunc,fract,roundEven}(genType x)", "Of each component."},
    {"genType round(genType x)", "The device decides which way a half goes; see roundEven."},
    {"genType mod(genType x, genType y)", "x - y * floor(x / y)."},
    {"genType modf(genType x, out genType whole)", "The fraction, with the sign of x."},
    {"genType {min,max}(genType x, genType y)", "Of each component. y may be a scalar."},
    {"genType clamp(genType x, genType low, genType high)", "Undefined if low > high."},
    {"genType mix(genType x, genType y, genType a)", "x * (1 - a) + y * a. A boolean a selects y."},
    {"genType step(genType edge, genType x)", "0 if x < edge, or else 1."},
    {"genType smoothstep(genType low, genType high, genType x)", "A cubic ramp from 0 to 1."},
    {"genBType {isnan,isinf}(genType x)", "Of each component."},
    {"genType fma(genType a, genType b, genType c)", "a * b + c."},
    {"genType frexp(genType x, out genIType exponent)", "The significand, from 0.5 up to 1."},
    {"genType ldexp(genType x, genIType exponent)", "x * 2 to the power of the exponent."},
    {"genIType floatBitsToInt(genType x)", "The same bits."},
    {"genUType floatBitsToUint(genType x)", "The same bits."},
    {"genType intBitsToFloat(genIType x)", "The same bits."},
    {"genType uintBitsToFloat(genUType x)", "The same bits."},
    {"uint16_t float16BitsToUint16(float16_t x)", "The same bits."},
    {"float16_t uint16BitsToFloat16(uint16_t x)", "The same bits."},
    {"uint {packUnorm2x16,packSnorm2x16,packHalf2x16}(vec2 v)", "v.x is in the low bits."},
    {"uint {packUnorm4x8,packSnorm4x8}(vec4 v)", "v.x is in the low bits."},
    {"vec2 {unpackUnorm2x16,unpackSnorm2x16,unpackHalf2x16}(uint bits)", "The low bits give x."},
    {"vec4 {unpackUnorm4x8,unpackSnorm4x8}(uint bits)", "The low bits give x."},
    {"uint packFloat2x16(f16vec2 v)", "v.x is in the low bits."},
    {"f16vec2 unpackFloat2x16(uint bits)", "The low bits give x."},
    {"integer {pack16,pack32,pack64}(vector v)", "v.x is in the low bits."},
    {"vector {unpack8,unpack16,unpack32}(integer bits)", "The low bits give x."},
    {"float length(genType x)", "The Euclidean length."},
    {"float {distance,dot}(genType x, genType y)", "Of two vectors."},
    {"vec3 cross(vec3 x, vec3 y)", "The cross product."},
    {"genType normalize(genType x)", "x / length(x)."},
    {"genType faceforward(genType n, genType i, genType reference)",
     "n if dot(reference, i) < 0, or else -n."},
    {"genType reflect(genType i, genType n)", "n must have length 1."},
    {"genType refract(genType i, genType n, float eta)", "i and n must have length 1."},
    {"mat matrixCompMult(mat x, mat y)", "The product of each pair of components."},
    {"mat outerProduct(vec column, vec row)", "column * row."},
    {"mat {transpose,inverse}(mat m)", "Of a matrix."},
    {"float determinant(mat m)", "Of a square matrix."},
    {"bvec {lessThan,lessThanEqual,greaterThan,greaterThanEqual}(vec x, vec y)",
     "Of each component."},
    {"bvec {equal,notEqual}(vec x, vec y)", "Of each component."},
    {"bool {any,all}(bvec x)", "Over the components."},
    {"bvec not(bvec x)", "Of each component."},
    {"genUType uaddCarry(genUType x, genUType y, out genUType carry)", "x + y, wrapping."},
    {"genUType usubBorrow(genUType x, genUType y, out genUType borrow)", "x - y, wrapping."},
    {"void {umulExtended,imulExtended}(T x, T y, out T high, out T low)", "The 64-bit product."},
    {"T bitfieldExtract(T value, int offset, int bits)", "A signed type extends the sign."},
    {"T bitfieldInsert(T base, T insert, int offset, int bits)", "Replaces those bits of base."},
    {"T bitfieldReverse(T value)", "Reverses the order of the bits."},
    {"genIType bitCount(T value)", "How many bits are 1."},
    {"genIType {findLSB,findMSB}(T value)", "The bit's number, or -1 if there is none."},
    {"int dotPacked4x8EXT(int a, int b)", "Of four pairs of bytes. GL_EXT_integer_dot_product."},
    {"int dotPacked4x8AccSatEXT(int a, int b, int sum)", "The same, added with saturation."},
    {"ivec textureSize(sampler s, int level)", "In texels."},
    {"int {textureQueryLevels,textureSamples}(sampler s)", "How many the texture has."},
    {"gvec4 {texture,textureProj}(sampler s, vec position)", "Filters. A bias may follow."},
    {"gvec4 textureLod(sampler s, vec position, float level)", "Filters at that level."},
    {"gvec4 textureOffset(sampler s, vec position, ivec offset)", "The offset is a constant."},
    {"gvec4 textureGrad(sampler s, vec position, vec dx, vec dy)", "With those derivatives."},
    {"gvec4 textureGather(sampler s, vec position, int component)",
     "From the four nearest texels."},
    {"gvec4 texelFetch(sampler s, ivec position, int level)", "One texel, unfiltered."},
    {"gvec4 texelFetchOffset(sampler s, ivec position, int level, ivec offset)",
     "One texel, unfiltered."},
    {"ivec imageSize(image i)", "In texels."},
    {"gvec4 imageLoad(image i, ivec position)", "Reads a texel."},
    {"void imageStore(image i, ivec position, gvec4 texel)", "Writes a texel."},
    {"T imageAtomic{Add,Min,Max,And,Or,Xor,Exchange}(image i, ivec position, T x)",
     "Gives the old value."},
    {"T atomic{Add,Min,Max,And,Or,Xor,Exchange}(inout T memory, T x)", "Gives the old value."},
    {"T atomicCompSwap(inout T memory, T expected, T x)", "Gives the old value."},
    {"gvec4 subpassLoad(subpassInput attachment)", "At this fragment."},
    {"genType {dFdx,dFdy,fwidth}(genType x)", "Across neighbouring fragments."},
    {"void {EmitVertex,EndPrimitive}()", "In a geometry shader."},
    {"void barrier()",
     "Waits for the whole workgroup, all of which must reach it. Orders shared memory."},
    {"void memoryBarrier{,Shared,Buffer,Image}()",
     "Orders this invocation's accesses. It does not wait."},
    {"void groupMemoryBarrier()", "Orders this invocation's accesses, as its workgroup sees them."},
    {"void subgroupBarrier()", "Waits for the subgroup's active invocations."},
    {"void subgroupMemoryBarrier{,Shared,Buffer,Image}()",
     "Orders accesses, as the subgroup sees them."},
    {"bool subgroupElect()", "True in the lowest active invocation."},
    {"bool subgroup{All,Any}(bool x)", "GL_KHR_shader_subgroup_vote."},
    {"bool subgroupAllEqual(T x)", "GL_KHR_shader_subgroup_vote."},
    {"T subgroupBroadcast(T x, uint id)", "GL_KHR_shader_subgroup_ballot."},
    {"T subgroupBroadcastFirst(T x)", "GL_KHR_shader_subgroup_ballot."},
    {"uvec4 subgroupBallot(bool x)", "GL_KHR_shader_subgroup_ballot."},
    {"uint subgroupBallot{BitCount,InclusiveBitCount,ExclusiveBitCount}(uvec4 x)",
     "Counts a ballot's bits."},
    {"uint subgroupBallot{FindLSB,FindMSB}(uvec4 x)", "Undefined if no bit is set."},
    {"T subgroupShuffle(T x, uint id)", "GL_KHR_shader_subgroup_shuffle."},
    {"T subgroupShuffleXor(T x, uint mask)", "GL_KHR_shader_subgroup_shuffle."},
    {"T subgroupShuffle{Up,Down}(T x, uint delta)", "GL_KHR_shader_subgroup_shuffle_relative."},
    {"T subgroup{Add,Mul,Min,Max,And,Or,Xor}(T x)", "GL_KHR_shader_subgroup_arithmetic."},
    {"T subgroupInclusive{Add,Mul,Min,Max,And,Or,Xor}(T x)", "GL_KHR_shader_subgroup_arithmetic."},
    {"T subgroupExclusive{Add,Mul,Min,Max,And,Or,Xor}(T x)", "GL_KHR_shader_subgroup_arithmetic."},
    {"T subgroupClustered{Add,Mul,Min,Max,And,Or,Xor}(T x, uint size)",
     "GL_KHR_shader_subgroup_clustered."},
    {"T subgroupQuadSwap{Horizontal,Vertical,Diagonal}(T x)", "GL_KHR_shader_subgroup_quad."},
    {"void coopMatLoad(out coopmat m, T[] from, uint start, uint stride, int order)",
     "For a whole subgroup."},
    {"void coopMatStore(coopmat m, out T[] to, uint start, uint stride, int order)",
     "For a whole subgroup."},
    {"coopmat coopMatMulAdd(coopmat a, coopmat b, coopmat c)",
     "a * b + c. GL_KHR_cooperative_matrix."},
    {"T nonuniformEXT(T index)",
     "The index may differ between invocations. GL_EXT_nonuniform_qualifier."},
    {"in uvec3 gl_GlobalInvocationID", "gl_WorkGroupID * gl_WorkGroupSize + gl_LocalInvocationID."},
    {"in uvec3 gl_LocalInvocationID", "Within the workgroup."},
    {"in uint gl_LocalInvocationIndex", "gl_LocalInvocationID as one number."},
    {"in uvec3 gl_{WorkGroupID,NumWorkGroups}", "Within the dispatch."},
    {"const uvec3 gl_WorkGroupSize", "The local size."},
    {"in uint gl_{SubgroupSize,SubgroupInvocationID}", "GL_KHR_shader_subgroup_basic."},
    {"in uint gl_{SubgroupID,NumSubgroups}", "Within the workgroup. GL_KHR_shader_subgroup_basic."},
    {"in uvec4 gl_Subgroup{Eq,Ge,Gt,Le,Lt}Mask", "GL_KHR_shader_subgroup_ballot."},
    {"in int gl_{VertexIndex,InstanceIndex}", "Includes the draw's first vertex or instance."},
    {"out vec4 gl_Position", "In clip space."},
    {"out float gl_PointSize", "In pixels."},
    {"in vec4 gl_FragCoord", "In pixels, from the top left."},
    {"in vec2 gl_PointCoord", "Within a point, from 0 to 1."},
    {"in bool gl_FrontFacing", "Whether the primitive faces the front."},
    {"out float gl_FragDepth", "Replaces the fragment's depth."},
};

static const char *const words[] = {
    "{void,bool,int,uint,float,double,struct,coopmat}",
    "{,b,i,u,d,f16,i8,u8,i16,u16,i64,u64}vec{2,3,4}",
    "{,d,f16}mat{2,3,4}",
    "{,u}int{8,16,32,64}_t",
    "float{16,32,64}_t",
    "{,i,u}{sampler,image,texture}{1D,2D,3D,Cube,2DArray,Buffer}",
    "{if,else,for,while,do,switch,case,default,break,continue,return,discard,true,false}",
    "{const,in,out,inout,uniform,buffer,shared,layout,flat,precise,invariant,precision}",
    "{highp,mediump,lowp,restrict,readonly,writeonly,coherent,volatile}",
    "{binding,set,location,std140,std430,scalar,push_constant,constant_id}",
    "local_size_{x,y,z}{,_id}",
};

static StringList multiplied_out(Arena *arena, const char *pattern) {
    Glob glob;
    (void)glob_parse(arena, pattern, &glob);
    if (glob.alternatives.count == 0) {
        VEC_PUSH(arena, &glob.alternatives, pattern);
    }
    return glob.alternatives;
}

// The word, with its braces, before the bracket or the end.
static Str name_in(Str declaration) {
    size_t end = strcspn(declaration.ptr, "(");
    size_t start = end;
    while (start > 0 && declaration.ptr[start - 1] != ' ') {
        start--;
    }
    return str_slice(declaration, start, end);
}

static void add_declaration(Arena *arena, BuiltIns *found, Str text, const char *meaning,
                            const char *prefix) {
    Str pattern = name_in(text);
    StringList names = multiplied_out(arena, str_copy(arena, pattern));
    for (size_t i = 0; i < names.count; i++) {
        if (str_starts_with(str_from(names.items[i]), prefix)) {
            const char *declaration =
                str_format(arena, "%.*s%s%s", (int)(pattern.ptr - text.ptr), text.ptr,
                           names.items[i], pattern.ptr + pattern.len);
            VEC_PUSH(arena, found,
                     (BuiltIn){str_from(names.items[i]), str_from(declaration), meaning});
        }
    }
}

BuiltIns built_ins_find(Arena *arena, Language language, Str prefix) {
    BuiltIns found = {0};
    const char *start = str_copy(arena, prefix);
    if (language != LANGUAGE_GLSL) {
        StringList functions = shader_library_describe(arena);
        for (size_t i = 0; i < functions.count; i++) {
            add_declaration(arena, &found, str_from(functions.items[i]), "Built into templates.",
                            start);
        }
        return found;
    }
    for (size_t i = 0; i < COUNT_OF(declarations); i++) {
        add_declaration(arena, &found, str_from(declarations[i].declaration),
                        declarations[i].meaning, start);
    }
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        StringList names = multiplied_out(arena, words[i]);
        for (size_t k = 0; k < names.count; k++) {
            if (str_starts_with(str_from(names.items[k]), start)) {
                VEC_PUSH(arena, &found, (BuiltIn){.name = str_from(names.items[k])});
            }
        }
    }
    return found;
}
