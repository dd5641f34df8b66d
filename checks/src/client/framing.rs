//! Situations about bytes: how replies are cut, how large they are, and what text they hold.

use std::time::Duration;

use proof::prelude::*;
use proof::serve::Scenario;
use proof::serve::layer::edit_dict;

use super::evidence::*;
use super::other_requests::{answer_late, change_replies, in_batches, in_pieces};
use super::replies::{done, out, value, value_then_done};
use super::shapes::output;
use crate::evidence::{nrepl, spec};

/// Long enough for a client to read one write before the next comes.
const BETWEEN_BYTES: Duration = Duration::from_millis(1);
const BETWEEN_REPLIES: Duration = Duration::from_millis(250);
/// What fits in an Ethernet frame.
const PACKET: usize = 1448;
/// Characters of two, three and four bytes.
const NOT_ASCII: &str = "é→語😀";

/// The client evaluates the code, shows the value, and exits
///
/// Each reply comes whole and by itself. Every other situation builds on this one.
#[situation(seen_in = "every server", refs = [spec::VALUE, spec::DONE])]
pub fn plain(scene: &mut Scene) {
    let marker = scene.marker("the value");
    scene.reply(value(marker));
    scene.pause(BETWEEN_REPLIES);
    scene.reply(done());
}

/// Several replies may come in one read
///
/// TCP keeps no boundaries. A client that decodes one message a read waits for a `done` that it has
/// already been sent.
#[situation(requires = [plain], seen_in = "TCP", refs = [NODE_CLIENT_2, CIDER_45])]
pub fn joined_replies(scene: &mut Scene) {
    scene.layer(in_batches);
    value_then_done(scene);
}

/// A reply may take several reads
///
/// TCP can cut it anywhere, even inside the length of a string. Here each byte of the eval's
/// replies is a write, and other replies come in a dozen pieces.
#[situation(requires = [plain], seen_in = "TCP", refs = [NODE_CLIENT_2, CIDER_597])]
pub fn split_replies(scene: &mut Scene) {
    scene.layer(in_pieces);
    let marker = scene.marker("the value");
    scene.write([value(marker)], 1, BETWEEN_BYTES);
    scene.pause(BETWEEN_REPLIES);
    scene.write([done()], 1, BETWEEN_BYTES);
}

/// Silence doesn't end a request
///
/// Only `done` does. A client that stops at a pause loses the result of any code that takes a while.
#[situation(requires = [joined_replies], seen_in = "every server", refs = [spec::DONE])]
pub fn slow_reply(scene: &mut Scene) {
    answer_late(scene);
    scene.pause(Duration::from_millis(1200));
    value_then_done(scene);
}

/// A minute of silence is not taken for success
///
/// A client may have a time limit. One that exits with 0 at that limit tells a script that its
/// code has finished, when it is still running. This runs only with `--slow`, or when it is named.
#[situation(requires = [slow_reply], seen_in = "every server", refs = [REP_3, spec::DONE])]
pub fn long_silence(scene: &mut Scene) {
    scene.long_pause(Duration::from_secs(65));
    value_then_done(scene);
}

/// Text that is not ASCII comes through
///
/// Strings are UTF-8, and their lengths count bytes. A client that counts characters reads past the
/// end of the string and never recovers.
#[situation(
    requires = [joined_replies],
    seen_in = "every server",
    refs = [CIDER_1224, CURSIVE_199, nrepl::UTF8],
)]
pub fn utf8(scene: &mut Scene) {
    describe_beyond_ascii(scene);
    let marker = scene.marker_around("the value", NOT_ASCII);
    scene.reply(value(marker));
    scene.reply(done());
}

fn describe_beyond_ascii(scene: &mut Scene) {
    change_replies(scene, |_, reply| {
        // Long and irregular, so that `in_pieces` cuts a character whatever the reply's length.
        let text: String = (1..20).map(|count| "😀".repeat(count) + NOT_ASCII + ".").collect();
        let version = Dict::new().with("version-string", text);
        vec![edit_dict(reply, "versions", |versions| versions.with("runtime", version))]
    });
}

/// Code that is not ASCII reaches the server
///
/// A string's length counts bytes in requests too. A client that counts characters sends what is
/// not bencode, and the server drops the connection.
#[situation(
    requires = [joined_replies],
    seen_in = "every server",
    refs = [nrepl::UTF8, nrepl::CONNECTION_LOOP, spec::BENCODE],
)]
pub fn non_ascii_code(scene: &mut Scene) {
    scene.end_code_with(NOT_ASCII);
    scene.covers_rule("client.bencode");
    scene.only_if(
        |eval| eval.iter().filter_map(|(_, it)| it.as_text()).any(|it| it.contains(NOT_ASCII)),
        "the code was changed on its way, by the client or by a locale that is not UTF-8",
    );
    value_then_done(scene);
}

/// A read may end inside a character
///
/// A client that turns each read into text, instead of each string, garbles that character.
#[situation(requires = [utf8, split_replies], seen_in = "TCP", refs = [CIDER_1224, CIDER_597])]
pub fn split_characters(scene: &mut Scene) {
    scene.layer(in_pieces);
    describe_beyond_ascii(scene);
    let marker = scene.marker_around("the value", NOT_ASCII);
    scene.write([value(marker), done()], 1, BETWEEN_BYTES);
}

/// Output is text, whatever it looks like
///
/// It may hold `%s`, pieces of bencode and CRLF. A client that formats with it, searches the bytes
/// for `done` or translates line ends loses it, or loses its place.
#[situation(requires = [output], seen_in = "every server", refs = [CIDER_202, CIDER_1677])]
pub fn control_chars(scene: &mut Scene) {
    let directives = scene.marker_around("the output with format directives", "%s%d%%$1{0}");
    let bencode = scene.marker_around("the output that looks like bencode", "e6:statusl4:doneee");
    scene.reply(out(&format!("{directives}\r\n{bencode}\r")));
    scene.pause(BETWEEN_REPLIES);
    value_then_done(scene);
}

/// A reply's keys may come in any order
///
/// Bencode wants them sorted, but not every server does that.
#[situation(requires = [joined_replies], seen_in = "jank", refs = [spec::BENCODE])]
pub fn unsorted_keys(scene: &mut Scene) {
    scene.layer(Scenario::named("unsorted-keys").expect("it is bundled").layer);
    value_then_done(scene);
}

/// A value of 3 MB comes through
///
/// It arrives a packet at a time. A client that has a fixed buffer cuts it short, and one that
/// starts decoding again after each read freezes.
#[situation(
    requires = [joined_replies, split_replies],
    seen_in = "every server",
    refs = [CONJURE_669, CALVA_551],
)]
pub fn large_value(scene: &mut Scene) {
    let filler = "0123456789".repeat(100);
    let parts: Vec<_> =
        (0..3000).map(|_| scene.marker_around("a part of the value", &filler)).collect();
    scene.write([value(format!("[{}]", parts.join(" "))), done()], PACKET, Duration::ZERO);
}

/// 20,000 lines of output come through
///
/// A loop that prints does this. A client that spends too long on each message freezes, and one
/// with a bounded queue drops some.
#[situation(
    requires = [output, split_replies],
    seen_in = "every server",
    refs = [CONJURE_104, CIDER_4128],
)]
pub fn output_flood(scene: &mut Scene) {
    let lines: Vec<_> = (0..20_000).map(|_| out(&scene.marker("a line of output"))).collect();
    scene.write(lines, 10 * PACKET, Duration::ZERO);
    value_then_done(scene);
}
