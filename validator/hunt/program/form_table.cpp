#include "hunt/program/forms.hpp"

namespace ptxgate::hunt {

// A form is a few statements whose results PTX defines for every input. docs/hunt.md explains the
// notation, and says what is left out because PTX leaves it open.
//
// The reducer prefers earlier forms, so the plainest come first, in the table and in each line.
std::string_view form_table() {
  return R"(
[outputs 0]
st.global.<b16|b32|b64> [%out+COLUMN], &;
selp.b32 ~t32, 1, 0, &pred; st.global.b32 [%out+COLUMN], ~t32;
setp.nan.<t:f16|f32|f64> ~p1, &, \1; selp.b<t:16|32|64> ~t<t:16|32|64>, -1, \1, ~p1;
  st.global.b<t:16|32|64> [%out+COLUMN], ~t<t:16|32|64>;
set.nan.u32.f16x2 ~t32, &, \1; or.b32 ~t32, ~t32, \1; st.global.b32 [%out+COLUMN], ~t32;
90 setp.nan.bf16 ~p1, &, \1; selp.b16 ~t16, -1, \1, ~p1; st.global.b16 [%out+COLUMN], ~t16;
90 set.nan.u32.bf16x2 ~t32, &, \1; or.b32 ~t32, ~t32, \1; st.global.b32 [%out+COLUMN], ~t32;

[plain 2]
<xor|and|or>.<b32|b16|b64> =, $, $;
<add|sub>.<s32|s16|s64> =, $, $;
setp.<eq|lt>.<s32|s16|s64> =pred, &, $;
selp.<b32|b16|b64> =, $, $, &pred;
cvt.<u32.u16|u16.u32|u64.u32|u32.u64|s32.s16|s64.s32> =, &;
add.rn.<f32|f64|f16|f16x2> =, &, $;
mov.<b32|b16|b64> =, $;

[integers 14]
<add|sub>.<s32|s16|s64|u32|u16|u64> =, $, $;
<neg|abs>.<s32|s16|s64> =, &;
<min|max>.<s32|s16|s64|u32|u16|u64> =, $, $;
mul.<lo|hi>.<s32|s16|s64|u32|u16|u64> =, $, $;
mad.<lo|hi>.<s32|s16|s64|u32|u16|u64> =, $, $, $;
mul.wide.<s|u><t:32|16> =b<t:64|32>, $, $;
mad.wide.<s|u><t:32|16> =b<t:64|32>, $, $, $b<t:64|32>;
<add|sub>.sat.s32 =, $, $;
sad.<s32|s16|s64|u32|u16|u64> =, $, $, $;
mul24.<lo|hi>.<s32|u32> =, $, $;
<mad24.lo.s32|mad24.lo.u32|mad24.hi.s32|mad24.hi.u32|mad24.hi.sat.s32|mad.hi.sat.s32> =, $, $, $;
90 <min|max>.relu.s32 =, $, $;

[division 1]
<div.s|div.u|rem.u><32|16|64> =, &, #divisor;
or.b<t:32|16|64> ~t<t:32|16|64>, &, 1; <div|rem>.u<t:32|16|64> =, $, ~t<t:32|16|64>;
or.b<t:32|16> ~t<t:32|16>, &, 2; and.b<t:32|16> ~t<t:32|16>, ~t<t:32|16>, -2;
  div.s<t:32|16> =, $, ~t<t:32|16>;
shr.u<t:32|16|64> ~t<t:32|16|64>, &, 1; rem.s<t:32|16|64> =, ~t<t:32|16|64>, <3|4|7|10|256|32767>;

[bits 14]
<xor|and|or>.<b32|b16|b64> =, $, $;
<not|cnot>.<b32|b16|b64> =, &;
shl.<b32|b16|b64> =, $, $count;
shr.<u32|u16|u64|s32|s16|s64> =, $, $count;
<shl.b|shr.u|shr.s><32|16|64> =, &, $count;
and.b32 ~t32, &, <31|15|63|7>; <shl.b|shr.u|shr.s><32|16|64> =, $, ~t32;
shf.<l|r>.<wrap|clamp>.b32 =, $, $, $count;
lop3.b32 =, $, $, $, #256;
prmt.b32 =, $, $, <#32768|#65536|$>;
prmt.b32.<f4e|b4e|rc8|ecl|ecr|rc16> =, $, $, $count;

[fields 5]
bfe.<u32|s32|u64|s64> =, $, <#34|#5*8|#70>, <#34|#5*8|#70>;
and.b32 ~t32, &, <31|255>; bfe.<u32|s32|u64|s64> =, $, <~t32, #34|#34, ~t32>;
bfi.<b32|b64> =, $, $, <#34|#5*8|#70>, <#34|#5*8|#70>;
and.b32 ~t32, &, <31|255>; bfi.<b32|b64> =, $, $, <~t32, #34|#34, ~t32>;
<popc|clz>.<b32|b64> =b32, &;
brev.<b32|b64> =, &;
bfind<|.shiftamt>.<u32|s32|u64|s64> =b32, &;
szext.<wrap|clamp>.<u32|s32> =, $, $count;
bmsk.<m:wrap|clamp>.b32 =, $count, <m:#32|#33>;
and.b32 ~t32, &, 31; bmsk.<wrap|clamp>.b32 =, $count, ~t32;
fns.b32 =, &, #32, <0|1|2|-1|-3>;

[carries 2]
<o:add|sub>.cc.<t:u32|u64|s32> =, $, $; <o:addc|subc>.<t:u32|u64|s32> =, $, $;
<o:add|sub>.cc.u<t:32|64> ~t<t:32|64>, $, $; <o:addc|subc>.u<t:32|64> =, $, $;
<o:add|sub>.cc.<t:u32|u64> =, $, $; <o:addc|subc>.cc.<t:u32|u64> =, $, $;
  <o:addc|subc>.<t:u32|u64> =, $, $;
mad.<lo|hi>.cc.<t:u32|s32|u64|s64> =, $, $, $; addc.<t:u32|s32|u64|s64> =, $, $;
add.cc.<t:u32|s32|u64|s64> =, $, $; madc.<lo|hi>.<t:u32|s32|u64|s64> =, $, $, $;
mad.lo.cc.<t:u32|s32|u64> =, $, $, $; madc.hi.<t:u32|s32|u64> =, \2, \3, $;

[packed 4]
mov.<t:b32|b64> =, {&<t:b16|b32>, &<t:b16|b32>};
mov.<t:b32|b64> {=<t:b16|b32>, =<t:b16|b32>}, &;
mov.b64 <=, {&b16, &b16, &b16, &b16}|{=b16, =b16, =b16, =b16}, &>;
90 <add|min|max>.<u16x2|s16x2> =, &, &;
90 mov.b32 ~t32, #divisor; <add|min|max>.<u16x2|s16x2> =, &, ~t32;
90 <min|max>.relu.s16x2 =, &, &;
dp4a.<u32|s32>.<u32|s32> =, $, $, $;
dp2a.<lo|hi>.<u32|s32>.<u32|s32> =, $, $, $;
cvt.pack.sat.<u16|s16>.s32 =b32, $, $;
cvt.pack.sat.<u8|s8|u4|s4|u2|s2>.s32.b32 =b32, $, $, $;

[video 1]
v<add|sub|absdiff|min|max|avrg><2|4>.<u32.u32.u32|s32.s32.s32|s32.u32.s32><|.sat|.add> =, &, &, &;
vset<2|4>.<u32.u32|s32.s32>.<eq|ne|lt|ge><|.add> =, &, &, &;
v<add|sub|absdiff|min|max>.<u32.u32.u32|s32.s32.s32> =, &<|.b0|.b3|.h1>, &<|.b1|.h0>;

[predicates 7]
setp.<eq|ne|lt|le|gt|ge>.<s32|s16|s64|u32|u16|u64> =pred, $, $;
setp.<eq|ne|lt|ge>.<and|or|xor>.<s32|s16|s64|u32|u16|u64> =pred, &, $, <|!>&pred;
setp.<eq|lt|ge>.<s32|u32|s64|u16> =pred|=pred, &, $;
setp.<eq|lt>.<and|or|xor>.<s32|u64> =pred|=pred, &, $, <|!>&pred;
<and|or|xor>.pred =, &, &;
not.pred =, &;
selp.<b32|b16|b64> =, $, $, &pred;
selp.<s32|s16|s64> =, <1, 0|0, 1|-1, 0|0, -1>, &pred;
set.<eq|ne|lt|le|gt|ge>.<u32|f32>.<s32|s16|s64|u32|u16|u64> =, &, $;
set.<eq|lt>.<and|or|xor>.u32.<s32|u32|s64> =, &, $, <|!>&pred;
slct.<b32|b16|b64>.s32 =, $first, $first, &;

[conversions 6]
cvt.<u32|s32|u16|s16|u64|s64>.<u32|s32|u16|s16|u64|s64> =, &;
cvt.<u32|s32|u16|s16|u64|s64>.<u8|s8|u16|s16> =, &b32;
cvt.<u32|s32|u16|s16>.<u8|s8> =, &;
cvt.<u8|s8>.<u32|s32|u16|s16|s64> =<b32|b16>, &;
cvt.sat.<u8|s8>.<u32|s32|u16|s16|u64|s64> =<b32|b16>, &;
cvt.sat.<u16|s16>.<u32|s32|u64|s64> =, &;
cvt.sat.<u32.s32|s32.u32|u16.s16|s16.u16|u32.s16|u64.s32|u64.s64|s64.u64|
  u32.u64|u32.s64|s32.u64|s32.s64> =, &;

[floats 6]
<add|sub|mul>.<rn|rz|rm|rp><.f32|.ftz.f32|.f64> =, $, $;
<add|sub|mul>.rn.<f32|f64> =, $, $;
fma.<rn|rz|rm|rp><.f32|.ftz.f32|.f64> =, $, $, $;
<neg|abs>.<f32|ftz.f32|f64> =, &;
<min|max>.<f32|ftz.f32|f64> =, $, $;
80 <min|max>.NaN<|.ftz>.f32 =, $, $;
86 <min|max>.xorsign.abs.f32 =, &b32, &b32;
<add|mul>.rn<|.ftz>.sat.f32 ~t32, $, $; abs.f32 =, ~t32;
copysign.<t:f32|f64> =, &<t:b32|b64>, $;
setp.<eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan>.<f32|ftz.f32|f64> =pred, $, $;
set.<eq|ne|lt|ge|neu|ltu|geu|nan>.<u32|f32>.<f32|f64> =, &, $;
testp.<finite|infinite|number|notanumber|normal|subnormal>.<f32|f64> =pred, &;
selp.<f32|f64> =, $, $, &pred;
slct<|.ftz>.<b32|f32>.f32 =, $first, $first, &;
mov.<f32|f64> =, $;

[roots 1]
div.<rn|rz|rm|rp><.f32|.ftz.f32|.f64> =, $, $;
<rcp|sqrt>.<rn|rz|rm|rp><.f32|.ftz.f32|.f64> =, &;

[float-conversions 4]
cvt.<rn|rz|rm|rp>.<f32|f64|f16>.<s32|u32|s16|u16|s64|u64|s8|u8> =, &;
cvt.<rzi|rni|rmi|rpi>.<s32|u32|s16|u16|s64|u64|s8|u8>.<f32|f64|f16> =, &;
cvt.<rzi|rni|rmi|rpi>.ftz.<s32|u32|f32>.f32 =, &;
cvt.<rzi|rni|rmi|rpi>.<f32.f32|f64.f64|f16.f16> =, &;
cvt.<f64.f32|f32.f16|f64.f16|ftz.f32.f32> =, &;
cvt.<rn|rz|rm|rp>.<f32.f64|f16.f32|f16.f64> =, &;
cvt.sat.f<t:32|64|16>.f<t:32|64|16> ~t<t:32|64|16>, &; abs.f<t:32|64|16> =, ~t<t:32|64|16>;
mov.<t:b32|b64|b16|b32> =<t:f32|f64|f16|f16x2>, $;
setp.nan.f<t:32|64|16> ~p1, &, \1; selp.b<t:32|64|16> =, -1, \1, ~p1;

[halves 3]
<add|sub|mul>.rn<|.ftz>.<f16|f16x2> =, &, &;
fma.rn<|.ftz>.<f16|f16x2> =, &, &, &;
<neg|abs><|.ftz>.<f16|f16x2> =, &;
80 <min|max><|.ftz><|.NaN>.<f16|f16x2> =, &, &;
80 fma.rn.<sat|relu>.<t:f16|f16x2> ~t<t:16|32>, &, &, &; abs.<t:f16|f16x2> =, ~t<t:16|32>;
setp.<eq|ne|lt|ge|neu|ltu|geu|nan><|.ftz>.f16 =pred, &, &;
setp.<eq|ne|lt|geu>.f16x2 =pred|=pred, &, &;
set.<eq|ne|lt|geu>.<u32.f16|f16.f16|u32.f16x2|f16x2.f16x2|f16.f32> =, &, &;
mov.b32 <=f16x2, {&f16, &f16}|{=f16, =f16}, &f16x2>;
mov.<t:b16|b32> =<t:f16|f16x2>, #result;
80 cvt.<rn|rz><|.satfinite>.f16x2.f32 =, $, $;
90 cvt.rn.satfinite.<t:e4m3x2|e5m2x2>.f32 ~t16, &, &; cvt.rn.f16x2.<t:e4m3x2|e5m2x2> =, ~t16;
90 cvt.rn.f16x2.<e4m3x2|e5m2x2> =, &b16;

[bfloats 2]
90 <add|sub|mul>.rn.<bf16|bf16x2> =, &, &;
90 fma.rn.<bf16|bf16x2> =, &, &, &;
90 <neg|abs>.<bf16|bf16x2> =, &;
90 <min|max><|.NaN>.<bf16|bf16x2> =, &, &;
90 setp.<eq|ne|lt|ge|neu|ltu|geu|nan>.bf16 =pred, &, &;
90 cvt.<rn|rz>.<bf16.f32|bf16.f64|bf16.f16|f16.bf16|bf16.s32|bf16.u16> =, &;
90 cvt.<f32|f64|rzi.s32|rni.u16|rmi.bf16>.bf16 =, &;
90 cvt.<rn|rz>.bf16x2.f32 =, $, $;
90 mov.b32 <=bf16x2, {&bf16, &bf16}|{=bf16, =bf16}, &bf16x2>;
90 mov.<t:b16|b32> =<t:bf16|bf16x2>, #result;

[sources 4]
mov.u32 =, %<tid.x|laneid|ctaid.x|ntid.x|tid.y|lanemask_lt|lanemask_ge|lanemask_eq>;
ld.param.<b32|s16|u16|u8|s8|f32> =, [values+#8*4];
ld.param.<b64|f64> =, [values+#4*8];
ld.global<|.nc>.<u8|s8|u16|s16> =b32, [%in+#8*4096];
ld.global<|.nc>.<u8|s8|u32|s32> =b64, [%in+#8*4096];

[control 7]
@<|!>&pred bra ^end; BODY; ^end:;
@<|!>&pred bra ^else; BODY; bra ^end; ^else:; BODY; ^end:;
setp.<lt|eq|ge>.<s32|u32> ~p1, &, $; @~p1 bra ^else; BODY; bra ^end; ^else:; BODY; ^end:;
mov.u32 ~i32, 0; ^top:; <|.pragma "nounroll";> mov.u32 =, ~i32; LOOP; add.u32 ~i32, ~i32, 1;
  setp.le.u32 ~p1, ~i32, <#4|#18>; @~p1 bra ^top;
and.b32 ~i32, &, <3|7>; ^top:; <|.pragma "nounroll";> mov.u32 =, ~i32; BODY; sub.s32 ~i32, ~i32, 1;
  setp.ge.s32 ~p1, ~i32, 0; @~p1 bra ^top;
mov.u32 ~i32, 0; ^top:; BODY; @<|!>&pred bra ^end; BODY; add.u32 ~i32, ~i32, 1;
  setp.le.u32 ~p1, ~i32, #6; @~p1 bra ^top; ^end:;

[memory 3]
st.<s:global|shared|local>.<t:b32|b16|b8|b64> [%<s:g|s|l>cell+<t:#4*4|#8*2|#16|#2*8>], $;
ld.<s:global|shared|local>.<t:b32|u16|s16|u8|s8> =b32, [%<s:g|s|l>cell+<t:#4*4|#8*2|#8*2|#16|#16>];
ld.<s:global|shared|local>.<t:b64|b16|s8> =, [%<s:g|s|l>cell+<t:#2*8|#8*2|#16>];
st.<s:global|shared|local>.v2.<t:b32|b16|b64> [%<s:g|s|l>cell+<t:#2*8|#4*4|0>], {&, &};
ld.<s:global|shared|local>.v2.<t:b32|b16|b64> {=, =}, [%<s:g|s|l>cell+<t:#2*8|#4*4|0>];
ld.<s:global|shared|local>.v4.<t:b32|s16|s8> {=, =, =, =}, [%<s:g|s|l>cell+<t:0|#2*8|#4*4>];
and.b32 ~t32, &, 12; add.u32 ~t32, ~t32, %scell; <ld.shared.b32 =, [~t32]|st.shared.b32 [~t32], $>;
and.b64 ~t64, &, 12; add.u64 ~t64, ~t64, %lcell; <ld.local.b32 =, [~t64]|st.local.b32 [~t64], $>;

[atomics 1]
atom.<s:global|shared>.<add.u32|min.s32|max.u32|and.b32|or.b32|xor.b32|exch.b32|inc.u32|dec.u32>
  =, [%<s:g|s>cell+#4*4], $;
atom.<s:global|shared>.<add.u64|min.s64|max.u64|xor.b64|exch.b64> =, [%<s:g|s>cell+#2*8], $;
atom.<s:global|shared>.cas.<b32|b64> =, [%<s:g|s>cell+#2*8], $, $;
red.global.<o:add.u32|min.s32|max.s32|min.u32|max.u32|or.b32|xor.b32|add.u64|max.s64|xor.b64>
  [%totals+<o:0|8|16|24|32|40|48|56|64|72>], $;
bar.sync 0; red.shared.<add.u32|min.s32|max.u32|and.b32|or.b32|xor.b32> [cells+#16*4], $;
  bar.sync 0;

[warps 3]
shfl.sync.<m:up|down|bfly|idx>.b32 =, &, $count, <m:0|31|31|31>, -1;
shfl.sync.<m:up|down|bfly|idx>.b32 =|=pred, &, $count, <m:0x1800|0x181f|0x101f|0x1c1f>, -1;
vote.sync.<all|any|uni>.pred =, <|!>&, -1;
vote.sync.ballot.b32 =, <|!>&pred, -1;
match.any.sync.<b32|b64> =b32, &, -1;
match.all.sync.<b32|b64> =b32|=pred, &, -1;
80 redux.sync.<add.s32|min.s32|max.s32|min.u32|max.u32|and.b32|or.b32|xor.b32> =, &, -1;

[barriers 1]
st.shared.b32 [%scell+#4*4], &; bar.sync 0; xor.b32 ~t32, %scell, #64*16;
  ld.shared.b32 =, [~t32+#4*4]; bar.sync 0;
st.shared.b32 [%scell+#4*4], &; bar.warp.sync -1; xor.b32 ~t32, %scell, #32*16;
  ld.shared.b32 =, [~t32+#4*4]; bar.warp.sync -1;
bar.red.<popc.u32|and.pred|or.pred> =, 0, <|!>&pred;
80 cp.async.ca.shared.global [%scell+#2*8], [%in+#8*4096], <8|4|8, #9|8, &pred>;
  <cp.async.wait_all|cp.async.commit_group; cp.async.wait_group 0>; ld.shared.b32 =, [%scell+#4*4];

[matrices 1]
mma.sync.aligned.m8n8k16.row.col<|.satfinite>.s32.<s8|u8>.<s8|u8>.s32 {=, =}, {&}, {&}, {$, $};
80 mma.sync.aligned.m16n8k16.row.col.s32.<s8|u8>.<s8|u8>.s32 {=, =, =, =}, {&, &}, {&},
  {$, $, $, $};
80 mma.sync.aligned.m16n8k32.row.col.s32.<s8|u8>.<s8|u8>.s32 {=, =, =, =}, {&, &, &, &}, {&, &},
  {$, $, $, $};
mma.sync.aligned.m8n8k32.row.col<|.satfinite>.s32.<s4|u4>.<s4|u4>.s32 {=, =}, {&}, {&}, {$, $};
80 mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.<and|xor>.popc {=, =}, {&}, {&}, {$, $};
movmatrix.sync.aligned.m8n8.trans.b16 =b32, &b32;
st.shared.b32 [%scell+#4*4], &; bar.warp.sync -1;
  ldmatrix.sync.aligned.m8n8.<n:x1|x2><|.trans>.shared.b16 {=b32<n:|, =b32>}, [%scell];
  bar.warp.sync -1;
90 bar.warp.sync -1; stmatrix.sync.aligned.m8n8.x2<|.trans>.shared.b16 [%scell], {&b32, &b32};
  bar.warp.sync -1; ld.shared.b32 =, [%scell+#4*4];
)";
}

}  // namespace ptxgate::hunt
