//! The random part of a conversation.

use fastrand::Rng;

use super::Model;

const MAX_MOVES: usize = 16;
const MAX_KINDS: usize = 7;
/// Far enough into a request to reach its session's id.
const LATEST_CUT: usize = 90;

/// One thing that a client does. The default of each field is its plainest choice.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Move {
    pub kind: usize,
    /// Picks among the ways to do it.
    pub variant: usize,
    /// Below [`SESSIONS`](Self::SESSIONS).
    pub session: usize,
    /// Below [`CONNECTIONS`](Self::CONNECTIONS).
    pub connection: usize,
    /// The client goes on without waiting for the reply.
    pub is_pipelined: bool,
    pub framing: Framing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Framing {
    #[default]
    Whole,
    /// In one write with the request before it.
    Joined,
    /// Cut after so many bytes.
    Split(usize),
}

impl Move {
    pub const SESSIONS: usize = 3;
    pub const CONNECTIONS: usize = 2;

    /// Each conversation uses only a few kinds of move. Any three kinds then occur together far more
    /// often than in an even mix, and a bug that is easy to hit doesn't hide the others.
    pub(super) fn draw(rng: &mut Rng, model: &Model) -> Vec<Self> {
        let size = rng.usize(2..=MAX_KINDS);
        let kind = |_| match rng.usize(..model.kinds) {
            slow if model.slow_kinds.contains(&slow) && rng.bool() => rng.usize(..model.kinds),
            other => other,
        };
        let palette: Vec<_> = (0..size).map(kind).collect();
        let sessions = rng.usize(1..=Self::SESSIONS);
        let connections = rng.usize(1..=Self::CONNECTIONS);
        let (pipelined_share, is_framed) = (rng.f32(), rng.bool());
        let count = rng.usize(3..=MAX_MOVES);
        let one = |_| Self {
            kind: palette.get(rng.usize(..=palette.len())).copied().unwrap_or_default(),
            variant: rng.usize(..60),
            session: rng.usize(..sessions),
            connection: rng.usize(..connections),
            is_pipelined: rng.f32() < pipelined_share,
            framing: match rng.u8(..8) {
                0 if is_framed => Framing::Split(rng.usize(1..LATEST_CUT)),
                1..=4 if is_framed => Framing::Joined,
                _ => Framing::Whole,
            },
        };
        (0..count).map(one).collect()
    }
}
