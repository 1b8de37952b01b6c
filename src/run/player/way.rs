//! What a replay does about a page that is not as it was: a banner that is gone or new, and a user who is
//! signed in already or no longer.

use std::time::Duration;

use tokio::time::Instant;

use super::{Breakage, Player};
use crate::page::locate::{self, TargetQuery};
use crate::page::{PageSnapshot, way};
use crate::run::replay::{Planned, Replay};
use crate::runtime::perform::{ActionRequest, Actor, NoDelegate, Picture};
use crate::types::action::{Action, Number};
use crate::types::error::Result;
use crate::types::locator::{Leeway, Locator};

/// How long a step that may not be needed is waited for, if the one after it has no control to show
/// that the page is ready.
const BRIEFLY: Duration = Duration::from_millis(1500);
const POLL: Duration = Duration::from_millis(100);

impl Player<'_> {
    pub(super) async fn shows(&mut self, locator: &Locator, leeway: Leeway) -> Result<bool> {
        let query = TargetQuery::Recorded { locator, leeway };
        Ok(locate::resolve(self.page, &[query], Duration::ZERO)
            .await?
            .is_ok())
    }

    /// Whether the control of a step that may not be needed appears before that of the `next` one.
    pub(super) async fn is_needed(
        &mut self,
        step: &Planned,
        next: Option<&Planned>,
        replay: &Replay,
    ) -> Result<bool> {
        let Some(target) = &step.step.target else {
            return Ok(true);
        };
        let next_target = next.and_then(|next| next.step.target.as_ref());
        let patience = if next_target.is_some() {
            replay.patience
        } else {
            BRIEFLY
        };
        let deadline = Instant::now() + patience;
        loop {
            if self.shows(target, replay.leeway()).await? {
                return Ok(true);
            }
            let is_past_it = match next_target {
                Some(next) => self.shows(next, replay.leeway()).await?,
                None => false,
            };
            if is_past_it || Instant::now() >= deadline {
                // Both may have appeared just now.
                return self.shows(target, replay.leeway()).await;
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Closes a banner or the like. False if there is none.
    pub(super) async fn clear_obstacle(&mut self) -> Result<bool> {
        let Some(shown) = way::obstacle(self.page).await? else {
            return Ok(false);
        };
        self.do_unrecorded(&Action::Click { mark: Number(1) }, &shown)
            .await
    }

    pub(super) async fn go_to(&mut self, url: &str) -> Result<bool> {
        let navigate = Action::Navigate { url: url.into() };
        self.do_unrecorded(&navigate, &PageSnapshot::default())
            .await
    }

    /// Does what the recording has no step for. True if it worked.
    async fn do_unrecorded(&mut self, action: &Action, shown: &PageSnapshot) -> Result<bool> {
        let request = ActionRequest {
            action,
            shown,
            step: self.found.steps,
            actor: Actor::Agent,
            picture: Picture::Kept,
        };
        let done = self
            .session
            .perform(self.page, request, &mut NoDelegate)
            .await?;
        Ok(done.result.is_ok())
    }

    /// The secret that these steps type, and that was not declared.
    pub(super) fn missing_secret(&self, steps: &[Planned]) -> Option<Breakage> {
        let mut names = steps.iter().flat_map(|planned| planned.step.secrets());
        let missing = names.find(|name| !self.session.policy.secrets.declares(name))?;
        Some(Breakage::SignedOut {
            secret: Some(missing.into()),
        })
    }

    /// Signs in as an earlier run did, and goes back to the start. Returns why not, if it does not.
    pub(super) async fn sign_in_again(&mut self, replay: &Replay) -> Result<Option<Breakage>> {
        let steps = replay.sign_in_steps()?;
        let Some(form) = steps
            .iter()
            .position(|planned| !planned.step.page.is_empty())
        else {
            return Ok(Some(Breakage::SignedOut { secret: None }));
        };
        if let Some(missing) = self.missing_secret(&steps) {
            return Ok(Some(missing));
        }
        self.session
            .reporter
            .notice("the site asks for a sign-in, so the replay signs in and starts again".into());
        let first_field = steps[form].step.target.as_ref();
        let is_on_form = match first_field {
            Some(field) => self.shows(field, replay.leeway()).await?,
            None => false,
        };
        if !is_on_form {
            self.go_to(&steps[form].step.page).await?;
        }
        for planned in &steps[form..] {
            // Where a sign-in leads depends on where it began.
            if let Some(breakage) = self.play(&planned.without_effect(), true, replay).await? {
                return Ok(Some(breakage));
            }
        }
        self.go_to(&replay.recording().start_url).await?;
        Ok(None)
    }
}
