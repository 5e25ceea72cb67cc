//! Whether a test that could not run counts as skipped or as failed.

use testbed::skip::Skip;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Passed,
    Skipped(String),
    Failed(String),
}

#[derive(Clone, Copy)]
pub struct Rules {
    /// CI has every tool, so it excuses only what the registries no longer hold.
    pub is_ci: bool,
    /// nextest knows a test's outcome by its exit status alone, and would show a skip as passed.
    pub is_nextest: bool,
}

impl Rules {
    pub fn judge(self, result: anyhow::Result<()>) -> Outcome {
        let Err(error) = result else {
            return Outcome::Passed;
        };
        match error.downcast_ref::<Skip>() {
            None => Outcome::Failed(format!("{error:#}")),
            Some(skip) if self.is_ci && !skip.unavoidable => {
                Outcome::Failed(format!("CI allows no such skip: {skip}"))
            }
            Some(skip) if self.is_nextest => Outcome::Failed(format!(
                "cannot run, and nextest cannot show a skip: {skip}"
            )),
            Some(skip) => Outcome::Skipped(skip.to_string()),
        }
    }
}

#[test]
fn a_skip_never_passes_and_ci_excuses_only_what_is_gone() {
    let judge = |error, is_ci, is_nextest| Rules { is_ci, is_nextest }.judge(Err(error));
    let skipped = |reason: &str| Outcome::Skipped(reason.to_owned());
    let failed = |reason: &str| Outcome::Failed(reason.to_owned());
    assert_eq!(
        judge(Skip::lacking("a tool"), false, false),
        skipped("a tool")
    );
    assert_eq!(
        judge(Skip::gone("a suite"), true, false),
        skipped("a suite")
    );
    assert_eq!(
        judge(Skip::lacking("a tool"), true, false),
        failed("CI allows no such skip: a tool")
    );
    assert_eq!(
        judge(Skip::gone("a suite"), false, true),
        failed("cannot run, and nextest cannot show a skip: a suite")
    );
    assert_eq!(
        judge(anyhow::anyhow!("wrong"), false, false),
        failed("wrong")
    );
}
