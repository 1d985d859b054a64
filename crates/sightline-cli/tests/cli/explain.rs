//! `sightline replay --explain`.

use serde_json::{Value, json};

use crate::scratch::{Scratch, replay};

/// `bo,jr` walks away from `ann` at 20 m/s, and `cy` is there only now and then.
const TRACE: &str = "t,id,x,y\n0,ann,0,0\n10,ann,0,0\n0,\"bo,jr\",10,0\n10,\"bo,jr\",210,0\n\
                     2,cy,0,5\n3,cy,0,5\n14,cy,0,5\n15,cy,0,5\n20,di,0,0\n";

fn explain(question: &str, flags: &str) -> Value {
    replay(TRACE, &format!("--gap 10 --explain {question} {flags}")).results["explain"].clone()
}

#[test]
fn the_answer_gives_the_deciding_rule_at_the_time_asked() {
    let verdict = |time: f64, flags| {
        let answer = explain(&format!("ann,\"bo,jr\",{time}"), flags);
        json!([answer["t"], answer["tier"], answer["reason"]["rule"]])
    };
    assert_eq!(verdict(1.01, ""), json!([1.0, "near", "in_range"]));
    assert_eq!(verdict(6.0, ""), json!([6.0, "near", "in_exit_margin"]));
    assert_eq!(verdict(9.5, ""), json!([9.5, "unseen", "out_of_range"]));
    assert_eq!(verdict(9.5, "--set far.radius=500"), json!([9.5, "far", "out_of_range"]));
    assert_eq!(verdict(9.5, "--set crowd.radius=500"), json!([9.5, "crowd", "out_of_range"]));
}

#[test]
fn the_sentence_uses_the_traces_ids_and_is_printed_without_json_too() {
    let answer = explain("ann,\"bo,jr\",9.5", "");
    let sentence = answer["sentence"].as_str().unwrap();
    assert!(
        ["At 9.5 s", "\"ann\"", "\"bo,jr\"", "200", "120"].iter().all(|part| sentence.contains(part)),
        "{sentence}"
    );
    let printed = Scratch::with_trace(TRACE).succeed("replay trace.csv --gap 10 --explain ann,\"bo,jr\",9.5");
    assert!(printed.contains(sentence), "{printed}");
}

#[test]
fn an_entity_or_viewer_that_is_not_in_the_world_is_explained_by_the_trace() {
    for (question, rule, words) in [
        ("ann,cy,1", "absent", "\"cy\" is not in the world: it appears at 2 s"),
        ("ann,cy,5", "absent", "a gap from 3 s to 14 s"),
        ("ann,cy,14", "viewer_absent", "\"ann\" is not in the world: it was last there at 10 s"),
    ] {
        let answer = explain(question, "");
        assert_eq!(answer["reason"]["rule"], rule);
        assert!(answer["sentence"].as_str().unwrap().contains(words), "{answer}");
    }
}

#[test]
fn a_question_that_does_not_fit_the_trace_is_refused() {
    let scratch = Scratch::with_trace(TRACE);
    for (flags, cause) in [
        ("ann,cy", "VIEWER,ID,TIME"),
        ("ann,cy,soon", "TIME must be"),
        ("ann,zed,1", "no id \"zed\""),
        ("ann,cy,21", "end, at 20 s"),
        ("cy,ann,2 --viewers 1", "--viewers 3"),
    ] {
        scratch.assert_refused(&format!("replay trace.csv --explain {flags}"), &["--explain", cause]);
    }
}
