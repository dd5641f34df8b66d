use std::hash::Hash;

use foldhash::HashMap;

use crate::bencode::Value;
use crate::wire::{Event, Seen, VALUE_OVERHEAD};

/// Roughly the bytes that each of the two generations may take up.
const GENERATION: usize = 4 << 20;
const EVENT_OVERHEAD: usize = 256;

/// A map of messages with bounded memory, for rules: after some thousands, the oldest are forgotten.
/// Write the rule so that a forgotten message can't cause a false failure.
pub struct Recent<K> {
    newer: HashMap<K, (Seen, usize)>,
    older: HashMap<K, (Seen, usize)>,
    newer_weight: usize,
}

impl<K> Default for Recent<K> {
    fn default() -> Self {
        Self { newer: HashMap::default(), older: HashMap::default(), newer_weight: 0 }
    }
}

impl<K: Eq + Hash> Recent<K> {
    /// Stores a message, and returns the one that was under this key.
    pub fn insert(&mut self, key: K, message: Seen) -> Option<Seen> {
        if self.newer_weight > GENERATION {
            std::mem::swap(&mut self.older, &mut self.newer);
            self.newer.clear();
            self.newer_weight = 0;
        }
        let weight = weight(message.event());
        self.newer_weight += weight;
        let older = self.remove_older(&key);
        let Some((newer, weight)) = self.newer.insert(key, (message, weight)) else { return older };
        self.newer_weight -= weight;
        Some(newer)
    }

    /// Whether it holds no messages.
    pub fn is_empty(&self) -> bool {
        self.newer.is_empty() && self.older.is_empty()
    }

    /// The message under `key`, unless it was forgotten.
    pub fn get(&self, key: &K) -> Option<&Seen> {
        self.newer.get(key).or_else(|| self.older.get(key)).map(|(message, _)| message)
    }

    /// Removes the message under `key`, and returns it.
    pub fn remove(&mut self, key: &K) -> Option<Seen> {
        if !self.newer.is_empty()
            && let Some((message, weight)) = self.newer.remove(key)
        {
            self.newer_weight -= weight;
            return Some(message);
        }
        self.remove_older(key)
    }

    fn remove_older(&mut self, key: &K) -> Option<Seen> {
        // Unlike `remove`, this doesn't hash the key if the map is empty.
        self.older.get(key)?;
        self.older.remove(key).map(|(message, _)| message)
    }

    /// What is left, oldest first.
    pub fn into_messages(self) -> Vec<Seen> {
        let entries = self.older.into_values().chain(self.newer.into_values());
        let mut messages: Vec<_> = entries.map(|(message, _)| message).collect();
        messages.sort_by_key(|message| message.event().at);
        messages
    }
}

/// Roughly the bytes that an event keeps alive.
pub(super) fn weight(event: &Event) -> usize {
    fn of_value(value: &Value) -> usize {
        VALUE_OVERHEAD
            + match value {
                Value::Int(_) => 0,
                Value::Bytes(bytes) => bytes.len(),
                Value::List(items) => items.iter().map(of_value).sum(),
                Value::Dict(dict) => dict
                    .iter()
                    .map(|(key, value)| VALUE_OVERHEAD + key.len() + of_value(value))
                    .sum(),
            }
    }
    EVENT_OVERHEAD
        + event.frame().map_or(0, |frame| of_value(&frame.value))
        + event.request.as_ref().map_or(0, |request| weight(request.event()))
}
