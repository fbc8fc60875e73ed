//! Rewrites what rilua's compiler cannot take, keeping every token on its line.
//!
//! It reads no hexadecimal on wasm32, so that becomes decimal. It recurses once for each operator of a chain, so a
//! long `a + b + c + d` becomes `(KEEP(a + b)(KEEP() + c + d)())`, which evaluates in the same order. Source
//! whose tree would still be too deep for the stack is refused. It gives the wrong registers to several variables that
//! take their values from `...`, so that becomes `PASS(...)`.

use super::tokens::tokens;
use crate::base::limits::MAX_SYNTAX_DEPTH;
use crate::base::{float, sort_by};

/// Strings that the compiled code has native functions in place of.
pub const KEEP: &[u8] = b"\0keep";
pub const PASS: &[u8] = b"\0pass";
/// The operators of one piece of a chain.
const PIECE: usize = 250;
/// The levels of precedence, up to that of `*`.
const LEVELS: usize = 6;
const CONCAT: usize = 3;

#[derive(Default)]
pub struct Prepared {
    pub text: Vec<u8>,
    pub tokens: usize,
    pub was_split: bool,
    /// Whether it names anything to do with coroutines.
    pub may_yield: bool,
}

/// Operands joined by operators of one level.
#[derive(Clone, Copy, Default)]
struct Chain {
    start: usize,
    operators: usize,
    /// Of its deepest operand.
    depth: usize,
}

/// What is between a pair of brackets, or in a block.
#[derive(Default)]
struct Scope {
    chains: [Chain; LEVELS],
    /// The depth of the operand that is being read, if one is.
    operand: usize,
    is_open: bool,
    /// Of the deepest expression so far.
    depth: usize,
}

/// Text to put in place of a range.
#[derive(Clone, Copy)]
struct Edit {
    at: usize,
    end: usize,
    text: &'static str,
}

#[derive(Default)]
struct Edits(Vec<Edit>);

impl Edits {
    fn insert(&mut self, at: usize, text: &'static str) {
        self.0.push(Edit { at, end: at, text });
    }
}

impl Scope {
    /// Notes a token of an operand.
    fn extend(&mut self, at: usize, depth: usize) {
        if !core::mem::replace(&mut self.is_open, true) {
            self.chains = [Chain { start: at, ..Chain::default() }; LEVELS];
        }
        self.operand = self.operand.max(depth) + 1;
    }

    /// Ends the chains from `level` up, and returns their depth.
    fn close(&mut self, level: usize, at: usize, edits: &mut Edits) -> usize {
        let mut depth = core::mem::take(&mut self.operand);
        for (index, chain) in self.chains.iter_mut().enumerate().skip(level).rev() {
            depth = depth.max(chain.depth) + chain.operators.min(PIECE) + chain.operators / PIECE;
            if chain.operators >= PIECE && index != CONCAT {
                edits.insert(at, ")())");
            }
            *chain = Chain::default();
        }
        depth
    }

    fn end_expression(&mut self, at: usize, edits: &mut Edits) {
        if core::mem::take(&mut self.is_open) {
            self.depth = self.depth.max(self.close(0, at, edits));
        }
    }

    fn operator(&mut self, level: usize, at: usize, end: usize, edits: &mut Edits) {
        let depth = self.close(level + 1, at, edits);
        self.chains[level + 1..].fill(Chain { start: end, ..Chain::default() });
        let chain = &mut self.chains[level];
        chain.depth = chain.depth.max(depth);
        chain.operators += 1;
        // `..` joins to the right, and the parser bounds that by itself.
        if chain.operators.is_multiple_of(PIECE) && level != CONCAT {
            if chain.operators == PIECE {
                edits.insert(chain.start, " (('\\0keep')(");
            }
            edits.insert(at, ")(('\\0keep')()");
        }
    }
}

/// Fails with the line on which the source is too deep.
pub fn prepare(code: &[u8]) -> Result<Prepared, u32> {
    let (mut prepared, mut edits) = (Prepared::default(), Edits::default());
    let (mut scope, mut outer) = (Scope::default(), Vec::new());
    let (mut after_operand, mut follows_list, mut last_end) = (false, false, 0);
    let line_at = |at: usize| 1 + code[..at].iter().filter(|&&byte| byte == b'\n').count() as u32;
    for place in tokens(code) {
        let (token, at) = (&code[place.clone()], place.start);
        prepared.tokens += 1;
        prepared.may_yield |= matches!(token, b"coroutine" | b"yield" | b"_G" | b"loadstring" | b"load");
        let level = match token {
            b"or" => Some(0),
            b"and" => Some(1),
            b"<" | b">" | b"<=" | b">=" | b"==" | b"~=" => Some(2),
            b".." => Some(CONCAT),
            b"+" | b"-" => Some(4),
            b"*" | b"/" | b"%" => Some(5),
            _ => None,
        };
        after_operand = match (token, level) {
            (_, Some(level)) if after_operand => {
                scope.operator(level, at, place.end, &mut edits);
                false
            }
            (b"(" | b"[" | b"{" | b"function" | b"do" | b"if" | b"repeat", _) => {
                if token.len() > 1 && (after_operand || token != b"function") {
                    scope.end_expression(last_end, &mut edits);
                }
                scope.extend(at, 0);
                outer.push((core::mem::take(&mut scope), token.len() == 1 || token == b"function"));
                false
            }
            (b")" | b"]" | b"}" | b"end" | b"until", _) => {
                scope.end_expression(last_end, &mut edits);
                let (parent, is_operand) = outer.pop().unwrap_or_default();
                let depth = core::mem::replace(&mut scope, parent).depth;
                scope.extend(at, depth);
                if !is_operand {
                    scope.end_expression(place.end, &mut edits);
                }
                is_operand
            }
            (b"," | b";" | b"=" | b"then" | b"else" | b"elseif" | b"while" | b"for" | b"in", _)
            | (b"local" | b"return" | b"break", _) => {
                scope.end_expression(last_end, &mut edits);
                false
            }
            (b"." | b":" | b"^" | b"#" | b"not", _) | (_, Some(_)) => {
                scope.extend(at, 0);
                false
            }
            _ => {
                // A string after an operand is an argument. Anything else starts a statement.
                if after_operand && !matches!(token[0], b'"' | b'\'' | b'[') {
                    scope.end_expression(last_end, &mut edits);
                }
                if matches!(token, [b'0', b'x' | b'X', ..]) {
                    edits.0.push(Edit { at, end: place.end, text: "" });
                }
                if token == b"..." && follows_list && ends_list(&code[place.end..]) {
                    edits.insert(at, " ('\\0pass')(");
                    edits.insert(place.end, ")");
                }
                scope.extend(at, 0);
                true
            }
        };
        (last_end, follows_list) = (place.end, matches!(token, b"=" | b"," | b"in"));
        // The parser builds a chain before it meets an error, and freeing one recurses too.
        let open: usize = scope.chains.iter().map(|chain| chain.operators / PIECE).sum();
        if scope.depth.max(scope.operand + open) + outer.len() > MAX_SYNTAX_DEPTH {
            return Err(line_at(at));
        }
    }
    scope.end_expression(last_end, &mut edits);
    if scope.depth > MAX_SYNTAX_DEPTH {
        return Err(line_at(last_end));
    }
    prepared.was_split = edits.0.iter().any(|edit| !edit.text.is_empty());
    prepared.text = apply(code, edits.0);
    Ok(prepared)
}

/// Whether a list of values ends before `rest`, outside any brackets.
fn ends_list(rest: &[u8]) -> bool {
    tokens(rest).next().map(|next| &rest[next]).is_none_or(|next| {
        !matches!(next, b"and" | b"or") && (next[0].is_ascii_alphabetic() || matches!(next[0], b'_' | b';'))
    })
}

/// Puts a hexadecimal numeral back as it was written, in a syntax error that quotes its decimal.
pub fn requote(code: &[u8], line: u32, message: &mut String) {
    let line = code.split(|&byte| byte == b'\n').nth((line as usize).saturating_sub(1)).unwrap_or_default();
    for hex in tokens(line).map(|at| &line[at]).filter(|token| matches!(token, [b'0', b'x' | b'X', ..])) {
        let Some(number) = float::nearest(hex) else { continue };
        let quoted = [b"'", float::Text::new(number).as_bytes(), b"'"].concat();
        if message.as_bytes().ends_with(&quoted) {
            let end = message.len() - 1;
            return message.replace_range(end + 2 - quoted.len()..end, &String::from_utf8_lossy(hex));
        }
    }
}

fn apply(code: &[u8], mut edits: Vec<Edit>) -> Vec<u8> {
    sort_by(&mut edits, |a, b| (a.at, a.end).cmp(&(b.at, b.end)));
    // The space keeps rilua from taking a first line that starts with `#` for a shebang.
    let (mut text, mut done) = (vec![b' '], 0);
    for edit in edits {
        text.extend_from_slice(&code[done..edit.at]);
        text.extend_from_slice(edit.text.as_bytes());
        let hex = &code[edit.at..edit.end];
        match float::nearest(hex) {
            Some(f64::INFINITY) => text.extend_from_slice(b"1e999"),
            Some(number) => text.extend_from_slice(float::Text::new(number).as_bytes()),
            None => text.extend_from_slice(hex),
        }
        if !hex.is_empty() {
            text.push(b' ');
        }
        done = edit.end;
    }
    text.extend_from_slice(&code[done..]);
    text
}
