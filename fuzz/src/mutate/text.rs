//! Changes text by lines, tokens and brackets. It knows no language but through a dictionary.

use std::ops::Range;

use fastrand::Rng;

use super::dictionary::Dictionary;
use super::{any, rearrange};

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_%$@^#".contains(&byte) || !byte.is_ascii()
}

/// The places of words, numbers, operators and single other characters.
pub fn tokens(text: &[u8]) -> Vec<Range<usize>> {
    let is_operator = |byte| b"+-*/<>=!&|".contains(&byte);
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(&first) = text.get(start) {
        let continues = |&&byte: &&u8| match first {
            b'0'..=b'9' => is_word(byte) || byte == b'.',
            _ => is_word(first) && is_word(byte) || is_operator(first) && is_operator(byte),
        };
        let end = start + 1 + text[start + 1..].iter().take_while(continues).count();
        if !first.is_ascii_whitespace() {
            tokens.push(start..end);
        }
        start = end;
    }
    tokens
}

pub fn mutate(text: &[u8], donor: &[u8], dictionary: &Dictionary, rng: &mut Rng) -> Option<Vec<u8>> {
    let choice = rng.u8(..20);
    if choice < 4 {
        let lines = |text| <[u8]>::split_inclusive(text, |&byte| byte == b'\n').collect::<Vec<_>>();
        let mut all = lines(text);
        rearrange(&mut all, &lines(donor), rng)?;
        return Some(all.concat());
    }
    let own = tokens(text);
    let token = rng.choice(&own)?.clone();
    let (place, new) = match choice {
        4..=8 => synonym(text, &own, dictionary, rng)?,
        9 => {
            let (place, new) = synonym(text, &own, dictionary, rng)?;
            let everywhere = own.iter().filter(|&each| text[each.clone()] == text[place.clone()]);
            return Some(replace(text, everywhere.cloned(), new));
        }
        10 => (any(own.iter().filter(|each| text[each.start].is_ascii_digit()), rng)?.clone(), {
            &rng.choice(&dictionary.groups[0])?[..]
        }),
        11 | 12 => {
            let group = rng.choice(&dictionary.groups)?;
            let end = if rng.bool() { token.start } else { token.end };
            return Some(replace(text, std::iter::once(token.start..end), &[rng.choice(group)?, &b" "[..]].concat()));
        }
        13 => (token, &b""[..]),
        14..=16 => similar_name(text, &own, rng)?,
        17 => {
            let word =
                |text: &[u8], rng: &mut Rng| any(tokens(text).into_iter().filter(|it| is_word(text[it.start])), rng);
            (word(text, rng)?, &donor[word(donor, rng)?])
        }
        _ => {
            let opening = rng.choice(*b"((([{<")?;
            (bracketed(text, opening, rng)?, &donor[bracketed(donor, opening, rng)?])
        }
    };
    Some(replace(text, [place], new))
}

fn replace(text: &[u8], places: impl IntoIterator<Item = Range<usize>>, new: &[u8]) -> Vec<u8> {
    let (mut out, mut copied) = (Vec::new(), 0);
    for place in places {
        out.extend_from_slice(&text[copied..place.start]);
        out.extend_from_slice(new);
        copied = place.end;
    }
    out.extend_from_slice(&text[copied..]);
    out
}

type Replacement<'a> = (Range<usize>, &'a [u8]);

/// A token that is in the dictionary, and another of its group.
fn synonym<'a>(text: &[u8], tokens: &[Range<usize>], words: &'a Dictionary, rng: &mut Rng) -> Option<Replacement<'a>> {
    (0..8).find_map(|_| {
        let token = rng.choice(tokens)?.clone();
        let group = *rng.choice(words.groups_of.get(&text[token.clone()])?)?;
        Some((token, &rng.choice(&words.groups[group])?[..]))
    })
}

/// A name, and one that is declared before it, most often with the same type.
fn similar_name<'a>(text: &'a [u8], tokens: &[Range<usize>], rng: &mut Rng) -> Option<Replacement<'a>> {
    let spelling = |index: usize| tokens.get(index).map(|token| &text[token.clone()]);
    let is_name = |index: &usize| is_word(text[tokens[*index].start]);
    let old = any((0..tokens.len()).filter(is_name), rng)?;
    let declared = (0..=old).find(|&index| spelling(index) == spelling(old))?;
    // The type stands before a name in C, and after it in the IR and in assembly.
    let distance = rng.choice([-1, -1, 2, 2, 3, 0])?;
    let type_of = |index: usize| spelling(index.checked_add_signed(distance)?).filter(|_| distance != 0);
    let new = any((0..old).filter(is_name).filter(|&index| type_of(index) == type_of(declared)), rng)?;
    Some((tokens[old].clone(), spelling(new)?))
}

/// From one of the `opening` brackets to its match.
fn bracketed(text: &[u8], opening: u8, rng: &mut Rng) -> Option<Range<usize>> {
    let closing = if opening == b'(' { b')' } else { opening + 2 };
    let start = any((0..text.len()).filter(|&at| text[at] == opening), rng)?;
    let mut depth = 0;
    let length = text[start..].iter().position(|&byte| {
        depth += i32::from(byte == opening) - i32::from(byte == closing);
        depth == 0
    })?;
    Some(start..start + length + 1)
}
