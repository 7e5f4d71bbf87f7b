//! The names that HIP's headers have, but that the dialect defines for itself.

/// Starts the name under which HIP's own stays in reach.
const PREFIX: &str = "__hip_own_";

/// Braces list alternatives, as in a shell.
pub(crate) const PATTERNS: [&str; 27] = [
    "{,make_}{char,uchar,short,ushort,int,uint,long,ulong,longlong,ulonglong,float,double}{1,2,3,4}",
    "{half,half2,make_half2,__half,__half2,__half_raw,__half2_raw,__half2float,__double2half}",
    "__{float,int,uint,short,ushort,ll,ull}2half_r{n,z,d,u}",
    "__{float2half,float2half2_rn,floats2half2_rn,float22half2_rn,short_as_half,ushort_as_half}",
    // These take HIP's half, to which a float would convert as well as to ours.
    "__half2{short,ushort,int,uint,ll,ull}_r{n,z,d,u}",
    "__{half_as_short,half_as_ushort,half2half2,half22float2,halves2half2,lowhigh2highlow}",
    "__{low,high}{2float,2half,2half2,s2half2}",
    "__h{add,sub,mul,fma}{,2}{,_rn,_sat}",
    "__h{div,2div,neg,neg2,abs,abs2,max,min,max_nan,min_nan,isnan,isnan2,isinf,isinf2}",
    "__h{,b}{eq,ne,lt,le,gt,ge}{,u}{,2}",
    "h{,2}{ceil,floor,rint,trunc,sin,cos,exp,exp2,exp10,log,log2,log10,sqrt,rsqrt,rcp}",
    "{warpSize,cooperative_groups}",
    "__{shfl,shfl_up,shfl_down,shfl_xor,ballot,any,all,match_any,match_all}{,_sync}",
    "__reduce_{add,min,max,and,or,xor}_sync",
    "__{activemask,syncwarp}",
    "atomic{Add,Sub,Exch,Min,Max,Inc,Dec,CAS,And,Or,Xor}{,_system}",
    "__{float,double}2{int,uint,ll,ull}_r{n,z,d,u}",
    "__{int,uint,ll,ull,double}2float_r{z,d,u}",
    "__{fadd,fsub,fmul,fdiv,frcp,fsqrt,fmaf}_r{n,z,d,u}",
    "__{dadd,dsub,dmul}_rn",
    "__{frsqrt_rn,saturatef}",
    "__{popc,ffs}{,ll}",
    "__{,u}{hadd,rhadd,sad,mul24}",
    "__funnelshift_{l,r}c",
    "__{fns,byte_perm}",
    "__ld{g,ca,cg,cs}",
    "__trap",
];

fn expand(pattern: &str) -> Vec<String> {
    let Some((start, (choices, end))) =
        (pattern.split_once('{')).and_then(|(start, rest)| Some((start, rest.split_once('}')?)))
    else {
        return vec![pattern.to_owned()];
    };
    let with = |choice| expand(&format!("{start}{choice}{end}"));
    choices.split(',').flat_map(with).collect()
}

fn all() -> impl Iterator<Item = String> {
    PATTERNS.into_iter().flat_map(expand)
}

/// Moves the names aside. It speaks to the preprocessor, and so also reaches a toolchain's built-in header.
pub(crate) fn renaming_option() -> String {
    let definitions: String = all()
        .map(|name| format!(",-D{name}={PREFIX}{name}"))
        .collect();
    format!("-Wp{definitions}")
}

/// The directives that free the names, once HIP's headers have been read.
pub(super) fn release() -> String {
    all().map(|name| format!("#undef {name}\n")).collect()
}
