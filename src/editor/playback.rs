//! The animation clock of the timeline.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlaybackState {
    /// In seconds. `None` shows the rest pose.
    pub time: Option<f32>,
    pub is_playing: bool,
    pub speed: f32,
    pub is_looping: bool,
}

impl Default for PlaybackState {
    fn default() -> Self {
        Self { time: None, is_playing: false, speed: 1.0, is_looping: true }
    }
}

impl PlaybackState {
    pub(super) fn toggle_playing(&mut self, duration: f32) {
        self.is_playing = !self.is_playing;
        if self.is_playing {
            self.time = Some(self.time.filter(|&time| time < duration).unwrap_or(0.0));
        }
    }

    pub(super) fn advance_time(&mut self, seconds: f32, duration: f32) {
        if self.is_playing {
            let time = self.time.unwrap_or(0.0) + seconds * self.speed;
            self.is_playing = time < duration || self.is_looping && duration > 0.0;
            self.time = Some(if self.is_playing { time % duration } else { duration });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looping_clip_wraps_at_playback_speed() {
        let mut playback = PlaybackState { speed: 2.0, ..PlaybackState::default() };
        playback.toggle_playing(2.0);
        playback.advance_time(1.25, 2.0);
        assert_eq!((playback.time, playback.is_playing), (Some(0.5), true));
    }

    #[test]
    fn non_looping_clip_stops_at_end_and_restarts_from_zero() {
        let mut playback = PlaybackState { is_looping: false, ..PlaybackState::default() };
        playback.toggle_playing(2.0);
        playback.advance_time(3.0, 2.0);
        assert_eq!((playback.time, playback.is_playing), (Some(2.0), false));
        playback.toggle_playing(2.0);
        assert_eq!((playback.time, playback.is_playing), (Some(0.0), true));
    }
}
