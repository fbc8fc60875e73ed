//! `cjson.decode`.

use rilua::LuaError;

use super::lexer::{Lexer, Token};
use super::settings::Settings;
use super::{ARRAY_MARK, NULL};
use crate::script::libs::values::{self, LuaResult, LuaState, TableRef, Val, error, error_with};
use crate::script::libs::{args, numbers};

pub fn decode(state: &mut LuaState) -> LuaResult<u32> {
    args::check(state, args::count(state) == 1, 1, "expected 1 argument")?;
    let text = args::copy(state, 1)?;
    if matches!(text[..], [0, _, ..] | [_, 0, ..]) {
        return Err(error(&["JSON parser does not support UTF-16 or UTF-32"]));
    }
    let settings = Settings::read(state);
    let mut decoder = Decoder { lexer: Lexer::new(&text, settings.decodes_invalid_numbers()), settings };
    let first = decoder.lexer.token();
    decoder.value(state, first, 0)?;
    match decoder.lexer.token() {
        Token::End => Ok(1),
        other => Err(decoder.expected("the end", other)),
    }
}

struct Decoder<'a> {
    lexer: Lexer<'a>,
    settings: Settings,
}

impl Decoder<'_> {
    fn expected(&self, what: &str, found: Token) -> LuaError {
        let before = ["Expected ", what, " but found ", found.name(), " at character "].concat();
        error_with(&before, self.lexer.start as i64 + 1, "")
    }

    /// Pushes the value that starts with `token`.
    fn value(&mut self, state: &mut LuaState, token: Token, depth: usize) -> LuaResult<()> {
        values::spend(state, 4)?;
        let value = match token {
            Token::String => {
                values::afford(state, self.lexer.string.len())?;
                values::string(state, &self.lexer.string)
            }
            Token::Number(number) => {
                values::spend(state, numbers::reading_units(self.lexer.token_text()))?;
                Val::Num(number)
            }
            Token::Bool(value) => Val::Bool(value),
            Token::Null => NULL,
            Token::Mark(opening @ (b'{' | b'[')) => return self.table(state, opening == b'{', depth + 1),
            _ => return Err(self.expected("value", token)),
        };
        state.push(value);
        Ok(())
    }

    fn table(&mut self, state: &mut LuaState, is_object: bool, depth: usize) -> LuaResult<()> {
        if depth > self.settings.decode_depth() {
            let before =
                ["Found too many nested data structures (", itoa::Buffer::new().format(depth)].concat();
            return Err(error_with(&(before + ") at character "), self.lexer.end as i64, ""));
        }
        let table = values::push_table(state)?;
        if !is_object && self.settings.marks_arrays() {
            mark_array(state, table)?;
        }
        let closing = Token::Mark(if is_object { b'}' } else { b']' });
        let mut token = self.lexer.token();
        if token == closing {
            return Ok(());
        }
        let mut index = 0.0;
        loop {
            if is_object {
                token = self.key(state, token)?;
            } else {
                index += 1.0;
                state.push_number(index);
            }
            self.value(state, token, depth)?;
            let (value, key) = (state.pop(), state.pop());
            values::set(state, table, key, value)?;
            match self.lexer.token() {
                Token::Mark(b',') => token = self.lexer.token(),
                other if other == closing => return Ok(()),
                other if is_object => return Err(self.expected("comma or object end", other)),
                other => return Err(self.expected("comma or array end", other)),
            }
        }
    }

    /// Pushes a key, and returns the token after its colon.
    fn key(&mut self, state: &mut LuaState, token: Token) -> LuaResult<Token> {
        if token != Token::String {
            return Err(self.expected("object key string", token));
        }
        self.value(state, token, 0)?;
        match self.lexer.token() {
            Token::Mark(b':') => Ok(self.lexer.token()),
            other => Err(self.expected("colon", other)),
        }
    }
}

fn mark_array(state: &mut LuaState, table: TableRef) -> LuaResult<()> {
    let metatable = values::push_table(state)?;
    values::put_field(state, metatable, ARRAY_MARK, Val::Bool(true));
    if let Some(table) = state.gc.tables.get_mut(table) {
        table.set_metatable(Some(metatable));
    }
    state.pop();
    Ok(())
}
