//! Faults that trip the `load-file` checks.

use super::layers::*;

quirks! {
    "load-file.value" => replies_to("load-file", |reply| reply.without("value"));
    "load-file.error" => replies_to("load-file", |reply| reply.without("ex"));
    "load-file.compiler-error" => replies_to("load-file", |reply| {
        let is_compilers = reply.text("ex").is_some_and(|ex| ex.contains("Compiler"));
        if is_compilers { without_status(reply.without("ex"), "eval-error") } else { reply }
    });
    "load-file.location" => editing_requests(|request| request.without("file-path").without("file-name"));
    "load-file.error-line" => misreading("file", |file| if file.contains("undefined") { file.trim_start() } else { file }.to_owned());
    "load-file.contents-not-name" => {
        let loaded = Shared::<Option<String>>::default();
        replies(move |request, reply| {
            let contents = request.message.text("file").filter(|file| file.starts_with("; proofproof")).map(String::from);
            let latest = loaded.with(|loaded| contents.map(|contents| loaded.insert(contents).clone()).or(loaded.clone()));
            [edit_text(reply, "err", |err| err.replace("Unable to", &format!("{} Unable to", latest.unwrap_or_default())))]
        })
    };
    "load-file.defines" => misreading("file", |file| file.split('\r').next().unwrap_or_default().to_owned());
    "load-file.one-value" => answering(
        |request| request.is_op("load-file") && holds(request, "file", "1 2") && !holds(request, "file", "("),
        |reply| reply.has("value").then(|| reply.clone().with("value", "1")).into_iter().chain([reply]),
    );
    "load-file.empty" => when(
        |request| request.is_op("load-file") && request.text("file").is_some_and(|file| file.trim().is_empty()),
        |request, next| {
            request.link.write(b"le".to_vec());
            next.run(request);
        },
    );
    "load-file.large" => throwing(|request| request.text("file").is_some_and(|file| file.len() > 65_535));
    "load-file.odd-text" => throwing(|request| holds(request, "file-path", "\""));
    "load-file.no-path" => throwing(|request| request.is_op("load-file") && !request.has("file-path"));
    "load-file.printed" => answering(|request| request.is_op("load-file"), |reply| (!reply.has("out")).then_some(reply));
    "load-file.stops-at-error" => misreading("file", |file| file.replace(")\n(throw (ex-info \"proof\" {}))", ")"));
    "load-file.keeps-ns" => answering(
        |request| holds(request, "file", "(ns proof.") && request.is_op("load-file"),
        |reply| [reply.with("ns", "proof.elsewhere")],
    );
    "load-file.defines/from-disk" => editing_requests(|request| {
        let saved = request.text("file-path").and_then(|path| std::fs::read_to_string(&*path).ok());
        request.with_some("file", saved)
    });
    "load-file.twice" => throwing(|request| request.text("file").is_some_and(|file| file.starts_with("\n(def ^:const")));
}
