//! Finding an action's controls again in a page that has loaded itself anew, as a dashboard does.
//!
//! A control is the same only if it has the same role, name and row, and no other has those in
//! either page.

use crate::page::Page;
use crate::page::observe::PageSnapshot;
use crate::page::target::Target;
use crate::types::action::Action;

/// `shown`, with the action's marks standing for controls of the last snapshot. None unless each
/// is plainly the same.
pub(super) fn carry_marks(
    page: &Page,
    action: &Action,
    shown: &PageSnapshot,
) -> Option<PageSnapshot> {
    let now = page.last_snapshot();
    // A page that follows a form is its answer, and what it offers is not what the model saw.
    let request = page.driver.read_tab(|tab| tab.page_request.clone())?;
    let follows_form =
        request.is_some_and(|request| request.redirected_from.unwrap_or(request.method) != "GET");
    if now.url != shown.url || now.tab != shown.tab || follows_form {
        return None;
    }
    let mut carried = shown.clone();
    for number in action.marks() {
        let at = shown
            .marks
            .iter()
            .position(|mark| u64::from(mark.id) == number)?;
        let signature = shown.targets[at].signature?;
        only_bearer(shown, signature)?;
        carried.targets[at] = only_bearer(now, signature)?.clone();
    }
    Some(carried)
}

fn only_bearer(snapshot: &PageSnapshot, signature: u32) -> Option<&Target> {
    let targets = snapshot.targets.iter();
    let mut bearers = targets.filter(|target| target.signature == Some(signature));
    bearers.next().filter(|_| bearers.next().is_none())
}
