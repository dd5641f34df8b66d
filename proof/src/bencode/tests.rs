use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn decode_in_pieces(bytes: &[u8], size: usize) -> Result<Vec<Frame>, String> {
    let mut decoder = Decoder::default();
    let mut frames = Vec::new();
    for piece in bytes.chunks(size) {
        decoder.push(piece);
        while let Some(frame) = decoder.next_frame().map_err(|error| error.problem)? {
            frames.push(frame);
        }
    }
    decoder.finish().map_err(|error| error.problem)?;
    Ok(frames)
}

fn decode(text: &str) -> Result<Vec<Frame>, String> {
    decode_in_pieces(text.as_bytes(), usize::MAX)
}

#[test]
fn undecodable_input_names_its_problem() {
    let cases = [
        ("HTTP/1.1", "a byte that starts no bencode value"),
        ("ie", "a malformed integer"),
        ("i+5e", "a malformed integer"),
        ("i-e", "a malformed integer"),
        ("i1.5e", "a malformed integer"),
        ("i9223372036854775808e", "an integer beyond 64 bits"),
        ("3x:abc", "a malformed string length"),
        (&"1".repeat(100), "a malformed string length"),
        ("67108865:", "a string beyond the limit of 64 MiB"),
        ("di1ei2ee", "a dict key that is not a string"),
        ("d1:ae", "a dict key with no value"),
        ("e", "an `e` that closes nothing"),
        ("d2:op4:ev", "the stream ended inside a value"),
        (&"l".repeat(MAX_DEPTH + 1), "nesting beyond the limit of 256"),
    ];
    for (input, problem) in cases {
        assert_eq!(decode(input), Err(problem.to_owned()), "{input}");
    }
}

#[test]
fn a_frame_has_a_limit_of_values() {
    let endless = format!("l{}", "0:".repeat(decode::MAX_VALUES + 1));
    assert_eq!(decode(&endless), Err("a frame beyond the limit of 1048576 values".to_owned()));
}

#[test]
fn the_deepest_allowed_value_decodes_and_prints() {
    let frames = decode(&("l".repeat(MAX_DEPTH) + &"e".repeat(MAX_DEPTH))).unwrap();
    assert!(frames[0].value.to_string().contains("… 1 more"));
}

#[test]
fn irregular_input_decodes_and_is_marked() {
    let dict = |entries: &[(&str, i64)]| Value::Dict(entries.iter().copied().collect());
    let cases = [
        ("i007e", Value::Int(7), Irregularity::LeadingZero),
        ("i-07e", Value::Int(-7), Irregularity::LeadingZero),
        ("03:abc", "abc".into(), Irregularity::LeadingZero),
        ("i-0e", Value::Int(0), Irregularity::NegativeZero),
        ("d1:bi1e1:ai2ee", dict(&[("a", 2), ("b", 1)]), Irregularity::UnsortedKeys),
        ("d1:ai1e1:ai2ee", dict(&[("a", 2)]), Irregularity::RepeatedKey),
    ];
    for (input, value, irregularity) in cases {
        let frames = decode(&format!("{input}i0e")).unwrap();
        assert_eq!(frames[0], Frame { value, irregularities: vec![irregularity] }, "{input}");
        assert_eq!(frames[1].irregularities, [], "the frame after {input}");
    }
}

#[test]
fn printing_escapes_and_clips() {
    let message = Dict::new()
        .with("out", "\x1b[31m\"é\"\n")
        .with("raw", Value::Bytes(vec![0xff].into()))
        .with("two words", [1, 2]);
    assert_eq!(
        message.to_string(),
        r#"{out: "\u{1b}[31m\"é\"\n", raw: "\xff", "two words": [1, 2]}"#
    );
    let (long, ends) = (Value::from("€".repeat(3000) + "!"), [1366, 1365].map(|it| "€".repeat(it)));
    assert_eq!(long.to_string(), format!("\"{}\"…\"{}!\" (9001 bytes)", ends[0], ends[1]));
}

fn any_value() -> impl Strategy<Value = Value> {
    let string = || prop::collection::vec(any::<u8>(), 0..12);
    let leaf = prop_oneof![
        any::<i64>().prop_map(Value::Int),
        string().prop_map(|s| Value::Bytes(s.into()))
    ];
    leaf.prop_recursive(4, 32, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::List),
            prop::collection::vec((string(), inner), 0..5)
                .prop_map(|e| Value::Dict(e.into_iter().collect())),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn values_survive_any_chunking(value in any_value(), size in 1..20usize) {
        let frames = decode_in_pieces(&value.encode(), size);
        prop_assert_eq!(frames, Ok(vec![Frame { value, irregularities: vec![] }]));
    }

    #[test]
    fn chunking_never_changes_the_result(input in "[dlie0-3:a-]{0,24}") {
        prop_assert_eq!(decode_in_pieces(input.as_bytes(), 1), decode(&input));
    }
}
