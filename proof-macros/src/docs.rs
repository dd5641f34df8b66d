use syn::{Attribute, Expr, ExprLit, Lit};

/// A doc comment's first paragraph, and the rest, each on one line.
pub fn title_and_why(attributes: &[Attribute]) -> (String, String) {
    let text = attributes.iter().filter_map(doc_text).collect::<Vec<_>>().join("\n");
    let mut lines = text.trim().lines().map(str::trim);
    let title: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
    let why: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    (title.join(" "), why.join(" "))
}

fn doc_text(attribute: &Attribute) -> Option<String> {
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) if attribute.path().is_ident("doc") => {
            Some(text.value())
        }
        _ => None,
    }
}
