//! Faults that trip the `lookup` checks.

use super::layers::*;

/// Never answers about a function whose definition holds `mark`.
fn ignoring_functions_with(mark: &'static str) -> Box<dyn Layer> {
    let odd = Shared::<Vec<String>>::default();
    ignoring(move |request| {
        odd.with(|odd| {
            odd.extend(request.text("code").filter(|code| code.contains(mark)).map(String::from));
            let is_odd =
                |name: &str| odd.iter().any(|code| code.contains(&format!("(defn {name} ")));
            request.text("sym").is_some_and(|name| is_odd(&name))
        })
    })
}

quirks! {
    "lookup.lookup" => replies_to("lookup", |reply| edit_dict(reply, "info", |info| info.with("line", "1")));
    "lookup.lookup-unknown" => replies_to("lookup", |reply| {
        if reply.has_status("no-info") { reply.with("info", Dict::new()) } else { reply }
    });
    "lookup.info" => replies_to("info", |reply| reply.with("file", "clojure/core.clj"));
    "lookup.info-unknown" => replies_to("info", |reply| without_status(reply, "no-info"));
    "lookup.eldoc" => replies_to("eldoc", |reply| if reply.has("eldoc") { reply.with("eldoc", "[& more]") } else { reply });
    "lookup.missing-arguments" => ignoring(|request| request.is_op("lookup") && !request.has("sym"));
    "lookup.unknown-ns" => ignoring(|request| request.has("sym") && holds(request, "ns", "no-such"));
    "lookup.odd-symbol" => ignoring(|request| holds(request, "sym", "["));
    "lookup.no-info" => replies_to("lookup", |reply| without_status(reply, "no-info"));
    "lookup.own-definition" => answering(|request| holds(request, "sym", "proof"), |reply| [reply.without("doc")]);
    "lookup.odd-parameters" => replies(|_, reply| (!holds(&reply, "arglists-str", ":pair")).then_some(reply));
    "lookup.odd-metadata" => ignoring_functions_with(":added 1.5");
    "lookup.odd-file" => ignoring_functions_with("java.net.URL");
    "lookup.sweep" => replies_to("info", |reply| if reply.has("special-form") { reply.with("doc", 0) } else { reply });
}
