use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Error, ItemFn, Result, Signature, Visibility, parse_quote};

use crate::options::{Options, kebab};
use crate::{Kind, docs};

pub fn expand(kind: Kind, options: TokenStream, function: TokenStream) -> TokenStream {
    // The function stays, so that one mistake in the attribute is one error.
    register(kind, options, function.clone()).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#error #[allow(dead_code)] #function)
    })
}

fn register(kind: Kind, tokens: TokenStream, function: TokenStream) -> Result<TokenStream> {
    let mut options = Options::default();
    syn::meta::parser(|option| options.take(kind, &option)).parse2(tokens)?;
    let function: ItemFn = syn::parse2(function)?;
    check_signature(kind, &function.sig)?;

    let ItemFn { attrs, vis, sig, block, .. } = &function;
    let ident = &sig.ident;
    let name = kebab(ident);
    let (title, why) = docs::title_and_why(attrs);
    let title = if title.is_empty() { name.replace('-', " ") } else { title };
    let seen_in = options.seen_in.as_ref().map(syn::LitStr::value).unwrap_or_default();
    let why = match seen_in.as_str() {
        "" => why,
        _ => format!("{why} Seen in: {seen_in}.").trim_start().to_owned(),
    };
    names_given_to("snippet", block.to_token_stream(), &mut options.snippets);
    names_given_to("optional_snippet", block.to_token_stream(), &mut options.optional_snippets);
    let block = mark_assertions(block.to_token_stream());
    let visibility =
        if matches!(vis, Visibility::Inherited) { parse_quote!(pub(crate)) } else { vis.clone() };

    let Options { refs, ops, snippets, optional_snippets, capabilities, .. } = &options;
    let Options { requires_pass, alone, disruptive, isolation, own_copy, rare, features, .. } =
        &options;
    let side = match kind {
        Kind::Check | Kind::Rule => quote!(::proof::wire::Side::Server),
        Kind::ClientRule | Kind::Situation => quote!(::proof::wire::Side::Client),
    };
    let requires = options.requires.iter().chain(requires_pass);
    let requires =
        requires.map(|path| quote_spanned!(path.span()=> #path::CHECK.required_by(#side)));
    let area = options
        .area
        .as_ref()
        .map_or_else(|| quote!(::core::module_path!()), ToTokens::to_token_stream);
    let severity =
        options.severity.as_ref().map_or_else(|| quote!(Fail), ToTokens::to_token_stream);
    let symptom = options.symptom.as_ref().map(syn::LitStr::value).unwrap_or_default();
    let cause = options.cause.as_ref().map(syn::LitStr::value).unwrap_or_default();
    let features =
        (!features.is_empty()).then(|| quote!(features: &[#(::proof::Feature::#features),*],));
    let body = match kind {
        Kind::Check => quote_spanned! {sig.span()=>
            Exchange({
                fn start(cx: &::proof::Context) -> ::proof::internal::BoxFuture<'_, ::proof::Outcome> {
                    ::std::boxed::Box::pin(async move { ::proof::internal::IntoOutcome::into_outcome(self::#ident(cx).await) })
                }
                &start
            })
        },
        Kind::Rule | Kind::ClientRule => quote_spanned!(sig.span()=> Rule(self::#ident)),
        Kind::Situation => quote_spanned!(sig.span()=> Situation(self::#ident)),
    };

    // A braced struct lives in the type namespace, so it can share the function's name. That
    // lets `requires` be paths, and makes a typo or a cycle a compile error.
    Ok(quote! {
        #(#attrs)* #vis #sig #block

        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #ident {}

        impl #ident {
            #visibility const CHECK: ::proof::internal::Check = ::proof::internal::Check {
                area: #area,
                name: #name,
                title: #title,
                why: #why,
                symptom: #symptom,
                cause: #cause,
                #features
                rare: #rare,
                package: ::core::env!("CARGO_PKG_NAME"),
                seen_in: #seen_in,
                side: #side,
                severity: ::proof::internal::Severity::#severity,
                requires: &[#(#requires),*],
                requires_pass: &[#(&#requires_pass::CHECK),*],
                ops: &[#(#ops),*],
                snippets: &[#(#snippets),*],
                optional_snippets: &[#(#optional_snippets),*],
                capabilities: &[#(#capabilities),*],
                refs: &[#(#refs),*],
                alone: #alone,
                disruptive: #disruptive,
                isolation: #isolation,
                own_copy: #own_copy,
                file: ::core::file!(),
                line: ::core::line!(),
                body: ::proof::internal::Body::#body,
                ..::proof::internal::Check::DEFAULT
            };
        }

        ::proof::internal::inventory::submit!(#ident::CHECK);
    })
}

fn check_signature(kind: Kind, signature: &Signature) -> Result<()> {
    let (wanted, is_async) = match kind {
        Kind::Check => ("a check is an `async fn name(cx: &Context) -> Outcome`", true),
        Kind::Rule | Kind::ClientRule => ("a rule is a plain `fn name(audit: &Audit)`", false),
        Kind::Situation => ("a situation is a plain `fn name(scene: &mut Scene)`", false),
    };
    let misplaced = if signature.asyncness.is_some() != is_async {
        signature.asyncness.map_or(signature.fn_token.span, |token| token.span)
    } else if !signature.generics.params.is_empty() {
        signature.generics.span()
    } else if signature.inputs.len() != 1 {
        signature.paren_token.span.join()
    } else {
        return Ok(());
    };
    Err(Error::new(misplaced, wanted))
}

/// Adds each `"name"` of a call `.method("name")`, so that the attribute need not repeat it.
fn names_given_to(method: &str, tokens: TokenStream, names: &mut Vec<String>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        let is_call = matches!(&tokens[..index], [.., TokenTree::Punct(dot), TokenTree::Ident(name)]
            if dot.as_char() == '.' && name == method);
        match syn::parse2::<syn::LitStr>(group.stream()) {
            Ok(name) if is_call && !names.contains(&name.value()) => names.push(name.value()),
            _ => names_given_to(method, group.stream(), names),
        }
    }
}

/// `assert!(ok, "why")` panics exactly as `panic!("why")` does, yet one is a violation and the
/// other a bug in the check. So `assert!` is swapped for a version that can be told apart.
fn mark_assertions(tokens: TokenStream) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_punct = |index: usize, wanted| matches!(tokens.get(index), Some(TokenTree::Punct(p)) if p.as_char() == wanted);
    let marked = tokens.iter().enumerate().map(|(index, token)| match token {
        TokenTree::Ident(name)
            if name == "assert"
                && is_punct(index + 1, '!')
                && matches!(tokens.get(index + 2), Some(TokenTree::Group(_)))
                && !is_punct(index.wrapping_sub(1), ':') =>
        {
            quote_spanned!(name.span()=> ::proof::__assert)
        }
        TokenTree::Group(group) => {
            let mut inner = Group::new(group.delimiter(), mark_assertions(group.stream()));
            inner.set_span(group.span());
            inner.into_token_stream()
        }
        other => other.to_token_stream(),
    });
    marked.collect()
}
