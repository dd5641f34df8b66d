use std::collections::HashMap;
use std::time::Duration;

use crate::bencode::encode_entries;
use crate::serve::layer::{Shared, requests, writes};
use crate::serve::{Layer, Link};

/// How long replies are held back for more to join them.
const BATCH_WINDOW: Duration = Duration::from_millis(5);
const LATENCY: Duration = Duration::from_millis(200);

pub fn slow_replies() -> Box<dyn Layer> {
    writes(|link, _, _| link.delay(LATENCY))
}

pub fn unsorted_keys() -> Box<dyn Layer> {
    writes(|_, message, writes| *writes = vec![encode_entries(message.iter().rev())])
}

pub fn byte_writes() -> Box<dyn Layer> {
    writes(|link, _, writes| {
        link.write_in_pieces(std::mem::take(writes).concat(), 1, Duration::ZERO)
    })
}

pub fn batched_writes() -> Box<dyn Layer> {
    fn flush(batches: &mut HashMap<u32, Vec<u8>>, link: &Link) {
        if let Some(batch) = batches.remove(&link.number) {
            link.write(batch);
        }
    }
    let batches = Shared::<HashMap<u32, Vec<u8>>>::default();
    writes(move |link, message, writes| {
        let (later, owned_link) = (batches.clone(), link.clone());
        batches.with(|batches| {
            if !batches.contains_key(&link.number) {
                link.server.spawn(async move {
                    tokio::time::sleep(BATCH_WINDOW).await;
                    later.with(|batches| flush(batches, &owned_link));
                });
            }
            batches.entry(link.number).or_default().extend(writes.drain(..).flatten());
            if message.has("status") {
                flush(batches, link);
            }
        });
    })
}

pub fn hang_up() -> Box<dyn Layer> {
    requests(
        |request, next| {
            if request.evaluates() { request.link.hang_up() } else { next.run(request) }
        },
    )
}
