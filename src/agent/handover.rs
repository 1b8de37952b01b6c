//! Giving the page to a person at a sign-in wall, a second factor or a CAPTCHA.
//!
//! What they do goes to no model and into no record. Only the page that they leave is seen.

use std::time::Instant;

use super::Agent;
use super::human::{REFRESH, on_mark_at};
use crate::page::actions;
use crate::runtime::human::{LONGEST_WAIT, LiveView, UserCommand};
use crate::types::action::Action;
use crate::types::error::Result;
use crate::types::text::{cut, one_line};

const MOST_HANDOVERS: u32 = 3;

impl Agent<'_> {
    /// False if no one is there, or they would rather not.
    pub(super) async fn hand_over(&mut self, reason: &str) -> Result<bool> {
        if self.handovers >= MOST_HANDOVERS || !self.human.is_there() {
            return Ok(false);
        }
        self.handovers += 1;
        let reason = self.reporter.masked(&cut(&one_line(reason), 300));
        let offer = format!("The site wants a person ({reason}). What you type reaches no model.");
        let policy = self.session.policy.clone();
        policy.writes.set_handed_over(true);
        let taken = self.offer_page(&offer).await;
        policy.writes.set_handed_over(false);
        if !taken? {
            self.handovers = MOST_HANDOVERS;
            return Ok(false);
        }

        self.page.conceal_typed().await?;
        self.session.note_sign_in(self.page);
        self.session.save_login(self.page).await;
        self.reporter.notice("the page is the agent's again".into());
        self.remember(
            "the user had the page, to sign in or pass a check; go on from where it is now",
        );
        self.stalls.reset();
        Ok(true)
    }

    async fn offer_page(&mut self, offer: &str) -> Result<bool> {
        if self.human.has_window && self.human.is_at_terminal() {
            let words = "Do it in the browser's window, then press Enter here. Or [s]kip";
            return Ok(self.human.agrees(&format!("{offer}\n{words}")).await);
        }
        let is_watching = self
            .human
            .live_view
            .as_ref()
            .is_some_and(|view| view.is_watched());
        let words = "Press Enter to get the page in a live view. Or [s]kip";
        if !is_watching && !self.human.agrees(&format!("{offer}\n{words}")).await {
            return Ok(false);
        }
        let _server;
        let view;
        match &self.human.live_view {
            Some(served) => view = served.clone(),
            None => (view, _server) = LiveView::serve_alone().await?,
        }
        view.offer(offer);
        self.human.tell(&format!(
            "The page is yours at {} until you hand it back",
            view.url
        ));
        self.follow_person(&view).await
    }

    /// False if they leave it for an hour.
    async fn follow_person(&mut self, view: &LiveView) -> Result<bool> {
        let mut last_action = Instant::now();
        let mut last_click = (0, 0);
        while last_action.elapsed() < LONGEST_WAIT {
            let snapshot = self.page.snapshot(true).await?;
            let url = self.reporter.masked(&snapshot.url);
            view.show(&snapshot, url, snapshot.jpeg().await?, true);
            match view.next_command(REFRESH).await {
                Some(UserCommand::HandBack) => return Ok(true),
                Some(UserCommand::Hint { text }) => self.hear(&text),
                Some(UserCommand::Act { action }) => {
                    if let Action::ClickAt { x, y } = action {
                        last_click = (x as i32, y as i32);
                    }
                    let action = on_mark_at(action, last_click, &snapshot);
                    Box::pin(actions::act_for_person(self.page, &action, &snapshot)).await?;
                    last_action = Instant::now();
                }
                _ => {}
            }
        }
        Ok(false)
    }
}
