//! The binary operators of GLSL, of C++ and of `#if`, which all rank them alike.

use crate::TokenKind as T;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    /// `^^`, which only the expressions of GLSL have.
    Xor,
    Or,
    Comma,
}

/// Each operator with its token, the token of its assignment, and its precedence.
const OPERATORS: [(Binary, T, Option<T>, u8); 20] = [
    (Binary::Multiply, T::Star, Some(T::StarEqual), 11),
    (Binary::Divide, T::Slash, Some(T::SlashEqual), 11),
    (Binary::Remainder, T::Percent, Some(T::PercentEqual), 11),
    (Binary::Add, T::Plus, Some(T::PlusEqual), 10),
    (Binary::Subtract, T::Minus, Some(T::MinusEqual), 10),
    (Binary::ShiftLeft, T::ShiftLeft, Some(T::ShiftLeftEqual), 9),
    (Binary::ShiftRight, T::ShiftRight, Some(T::ShiftRightEqual), 9),
    (Binary::Less, T::Less, None, 8),
    (Binary::Greater, T::Greater, None, 8),
    (Binary::LessEqual, T::LessEqual, None, 8),
    (Binary::GreaterEqual, T::GreaterEqual, None, 8),
    (Binary::Equal, T::EqualEqual, None, 7),
    (Binary::NotEqual, T::BangEqual, None, 7),
    (Binary::BitAnd, T::Ampersand, Some(T::AmpersandEqual), 6),
    (Binary::BitXor, T::Caret, Some(T::CaretEqual), 5),
    (Binary::BitOr, T::Bar, Some(T::BarEqual), 4),
    (Binary::And, T::AmpersandAmpersand, None, 3),
    (Binary::Xor, T::CaretCaret, None, 2),
    (Binary::Or, T::BarBar, None, 1),
    (Binary::Comma, T::Comma, None, 0),
];

/// By token kind: its row in `OPERATORS` as an operator, and as an assignment.
static ROWS: [[u8; 2]; 128] = {
    let mut rows = [[u8::MAX; 2]; 128];
    let mut row = 0;
    while row < OPERATORS.len() {
        rows[OPERATORS[row].1 as usize][0] = row as u8;
        if let Some(assignment) = OPERATORS[row].2 {
            rows[assignment as usize][1] = row as u8;
        }
        row += 1;
    }
    rows
};

impl Binary {
    #[inline]
    pub fn of_token(kind: T) -> Option<Binary> {
        OPERATORS.get(usize::from(ROWS[kind as usize][0])).map(|row| row.0)
    }

    /// The operator of a compound assignment such as `+=`.
    #[inline]
    pub fn of_assignment(kind: T) -> Option<Binary> {
        OPERATORS.get(usize::from(ROWS[kind as usize][1])).map(|row| row.0)
    }

    /// A higher one binds more tightly. Only the comma has 0.
    #[inline]
    pub const fn precedence(self) -> u8 {
        OPERATORS[self as usize].3
    }

    pub fn spelling(self) -> &'static str {
        OPERATORS[self as usize].1.spelling()
    }
}
