//! The form in which one step of gathering hands its findings to the next.
//!
//! Only generated code writes it, so a surprise here is a bug of ours, and panics.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree, token_stream};
use quote::{ToTokens, quote};

pub struct Reader(token_stream::IntoIter);

impl Reader {
    pub fn new(tokens: TokenStream) -> Reader {
        Reader(tokens.into_iter())
    }

    pub fn token(&mut self) -> TokenTree {
        self.0.next().expect("another token")
    }

    pub fn word(&mut self) -> String {
        match self.token() {
            // What is left of a finished chain.
            TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => self.word(),
            token => token.to_string(),
        }
    }

    pub fn number(&mut self) -> u64 {
        self.word().trim_end_matches("u64").parse().expect("a number")
    }

    pub fn group(&mut self) -> TokenStream {
        contents(self.token())
    }

    pub fn groups(self) -> impl Iterator<Item = TokenStream> {
        self.0.map(contents)
    }

    pub fn rest(self) -> token_stream::IntoIter {
        self.0
    }
}

fn contents(token: TokenTree) -> TokenStream {
    match token {
        TokenTree::Group(group) => group.stream(),
        other => panic!("expected a group, found `{other}`"),
    }
}

/// What an item's handle replies.
pub struct Reply {
    /// `$crate`, which leads to the item's crate from anywhere.
    pub krate: TokenTree,
    pub key: u64,
    pub name: Ident,
}

impl Reply {
    /// None from a path that has no handle.
    pub fn read(tokens: TokenStream) -> Option<Reply> {
        let mut input = Reader::new(tokens);
        let (krate, key) = (input.0.next()?, input.number());
        let TokenTree::Ident(name) = input.token() else { panic!("expected an item's name") };
        Some(Reply { krate, key, name })
    }
}

impl ToTokens for Reply {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Reply { krate, key, name } = self;
        tokens.extend(quote!(#krate #key #name));
    }
}

/// A unit, unparsed.
pub struct Body {
    pub key: u64,
    pub items: TokenStream,
    /// Its free paths, and what they lead to.
    pub paths: Vec<(TokenStream, Option<Reply>)>,
}

impl Body {
    pub fn read(tokens: TokenStream) -> Body {
        let mut input = Reader::new(tokens);
        let (key, items) = (input.number(), input.group());
        let path = |tokens| {
            let mut input = Reader::new(tokens);
            (input.group(), Reply::read(input.group()))
        };
        Body { key, items, paths: input.groups().map(path).collect() }
    }
}

impl ToTokens for Body {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Body { key, items, paths } = self;
        let paths = paths.iter().map(|(path, reply)| quote!({ {#path} {#reply} }));
        tokens.extend(quote!({ #key {#items} #(#paths)* }));
    }
}
