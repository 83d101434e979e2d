//! The optimisation pipeline, for lld and for `-lto=off` alike.
//!
//! LLVM's default one repeats all its passes at each level of inlining. Go's small functions are inlined before LLVM
//! sees them, so here a few passes serve the inliner, and the costly ones run once on each function that remains.
//!
//! No pass may infer that a function leaves memory alone, as `function-attrs` and `globals-aa` do. A load could then
//! sink below a call whose bundle does not name its object, and the collector may run in any call.

use gantry_lir::link_time::Level;

const COMBINE: &str = "instcombine<no-verify-fixpoint>";
const TIDY: &str = "simplifycfg<switch-range-to-icmp>";
const FINAL_TIDY: &str = "simplifycfg<switch-range-to-icmp;forward-switch-cond;switch-to-lookup;no-keep-loops;hoist-common-insts;sink-common-insts>";
const HOIST: &str = "loop-mssa(licm<allowspeculation>)";

/// Before the summary, functions need only be cleaned up enough to show their real sizes.
pub const BEFORE_SUMMARY: &str = "globaldce,function(sroa,early-cse,simplifycfg),globaldce";

/// Leaves only the stores that other code could see.
pub const PROMOTE_VARIABLES: &str = "globaldce,function(sroa)";

pub fn pipeline(level: Level) -> String {
    let is_fast = !level.is_for_size();
    let when = |condition: bool, passes: &str| if condition { format!("{passes},") } else { String::new() };
    let for_inliner = format!("sroa,early-cse<memssa>,{COMBINE},jump-threading,{TIDY}");
    let specialize = if is_fast { "func-spec" } else { "no-func-spec" };
    let inline = format!(
        "ipsccp<{specialize}>,function({TIDY}),require<profile-summary>,\
         cgscc(devirt<2>(inline,function<eager-inv;no-rerun>({for_inliner}),\
         function(require<should-not-run-function-passes>))),\
         deadargelim,globalopt,elim-avail-extern,globaldce"
    );
    let duplicate = if level == Level::Smallest { "no-header-duplication" } else { "header-duplication" };
    let unswitch = if level == Level::O3 { "nontrivial" } else { "no-nontrivial" };
    let scalar = format!(
        "correlated-propagation,aggressive-instcombine,reassociate,constraint-elimination,\
         loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate<{duplicate}>,\
         licm<allowspeculation>,simple-loop-unswitch<{unswitch};trivial>),{TIDY},\
         loop(indvars,loop-deletion,loop-unroll-full),sroa,gvn,bdce,{COMBINE},jump-threading,\
         correlated-propagation,adce,memcpyopt,dse,{TIDY}"
    );
    // `indvars` turns some checks of bounds into tests of the first round, which must leave the loop to be vectorised.
    let loops = "loop-mssa(loop-rotate,licm<allowspeculation>,simple-loop-unswitch<no-nontrivial;trivial>),\
                 loop-vectorize,loop-load-elim";
    let (loops, unroll) = (when(is_fast, loops), when(level == Level::O3, "loop-unroll<O3>"));
    let finish = format!("{FINAL_TIDY},{unroll}{COMBINE},{HOIST},div-rem-pairs,{TIDY}");
    format!("{inline},function<eager-inv>({scalar},{loops}{finish}),globaldce,constmerge")
}
