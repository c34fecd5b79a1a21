//! Builds the syntax tree from tokens, by precedence.

use super::token::{self, Dialect, Token};
use super::{Arithmetic, Kind, Name, Node, SyntaxError, Value};
use foldhash::HashMap;
use std::ops::Range;

/// Bounds the recursion of the parser, and of everything that walks a tree.
const DEEPEST_NESTING: usize = 64;

type Parsed = Result<Node, SyntaxError>;

pub(super) fn parse(text: &str, dialect: Dialect) -> Result<(Node, Vec<Name>), SyntaxError> {
    let tokens = token::split(text, dialect)?;
    let mut parser = Parser { text, tokens, position: 0, depth: 0, names: HashMap::default() };
    let root = parser.disjunction()?;
    if *parser.peek() != Token::End {
        return Err(parser.unexpected("an operator"));
    }
    let mut names: Vec<Name> = parser.names.into_values().collect();
    names.sort_by_key(|name| name.index);
    Ok((root, names))
}

/// Refuses at once what short-circuiting might hide for years, such as the `2` in `x == 1 or 2`.
pub(super) fn require_truth(node: &Node, text: &str) -> Result<(), SyntaxError> {
    match node.kind {
        Kind::Literal(Value::Number(_) | Value::Text(_)) | Kind::Negative(_) | Kind::Chain(..) => {
            let message = format!("`{}` is neither true nor false", &text[node.span.clone()]);
            Err(SyntaxError::new(node.span.start, message).hint("compare it with something, as in `x != 0`"))
        }
        _ => Ok(()),
    }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token, Range<usize>)>,
    /// Never past `End`.
    position: usize,
    depth: usize,
    names: HashMap<&'a str, Name>,
}

impl<'a> Parser<'a> {
    fn disjunction(&mut self) -> Parsed {
        self.junction(&Token::Or, Self::conjunction, Kind::Or)
    }

    fn conjunction(&mut self) -> Parsed {
        self.junction(&Token::And, Self::negation, Kind::And)
    }

    fn junction(
        &mut self,
        joint: &Token,
        operand: fn(&mut Self) -> Parsed,
        kind: fn(Vec<Node>) -> Kind,
    ) -> Parsed {
        let first = operand(self)?;
        if self.peek() != joint {
            return Ok(first);
        }
        let start = first.span.start;
        let mut operands = vec![first];
        while self.take(joint) {
            operands.push(operand(self)?);
        }
        operands.iter().try_for_each(|operand| require_truth(operand, self.text))?;
        Ok(self.node(start, kind(operands)))
    }

    fn negation(&mut self) -> Parsed {
        let start = self.offset();
        if self.take(&Token::Not) { self.negated(start, Self::negation) } else { self.comparison() }
    }

    fn negated(&mut self, start: usize, operand: fn(&mut Self) -> Parsed) -> Parsed {
        let operand = self.nested(operand)?;
        require_truth(&operand, self.text)?;
        Ok(self.node(start, Kind::Not(Box::new(operand))))
    }

    fn comparison(&mut self) -> Parsed {
        let mut left = self.sum()?;
        let &Token::Relation(relation) = self.peek() else { return Ok(left) };
        self.position += 1;
        let mut right = self.sum()?;
        if matches!(self.peek(), Token::Relation(_)) {
            return Err(SyntaxError::new(self.offset(), "comparisons cannot be chained")
                .hint("join them with `and`, as in `1 lt x and x lt 5`"));
        }
        // A model's names hold typed values, and must compare with text as a schedule's variables do.
        if relation.is_equality()
            && let (Kind::Name(name), Kind::Literal(Value::Text(_)))
            | (Kind::Literal(Value::Text(_)), Kind::Name(name)) = (&mut left.kind, &mut right.kind)
        {
            name.is_text = true;
        }
        Ok(self.node(left.span.start, Kind::Comparison(Box::new(left), relation, Box::new(right))))
    }

    fn sum(&mut self) -> Parsed {
        self.chain(&[Arithmetic::Add, Arithmetic::Subtract], Self::product)
    }

    fn product(&mut self) -> Parsed {
        self.chain(&[Arithmetic::Multiply, Arithmetic::Divide, Arithmetic::Remainder], Self::operand)
    }

    fn chain(&mut self, operators: &[Arithmetic], operand: fn(&mut Self) -> Parsed) -> Parsed {
        let first = operand(self)?;
        let mut rest = Vec::new();
        while let &Token::Arithmetic(operator) = self.peek()
            && operators.contains(&operator)
        {
            self.position += 1;
            rest.push((operator, operand(self)?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            self.node(first.span.start, Kind::Chain(Box::new(first), rest))
        })
    }

    fn operand(&mut self) -> Parsed {
        let start = self.offset();
        let kind = if self.take(&Token::Open) {
            let inner = self.nested(Self::disjunction)?;
            self.close()?;
            inner.kind
        } else if self.take(&Token::Bang) {
            return self.negated(start, Self::operand);
        } else if self.take(&Token::Arithmetic(Arithmetic::Subtract)) {
            Kind::Negative(Box::new(self.nested(Self::operand)?))
        } else if self.take(&Token::Arithmetic(Arithmetic::Add)) {
            let zero = self.node(start, Kind::Literal(Value::Number(0.into())));
            Kind::Chain(Box::new(zero), vec![(Arithmetic::Add, self.nested(Self::operand)?)])
        } else {
            self.leaf()?
        };
        Ok(self.node(start, kind))
    }

    fn leaf(&mut self) -> Result<Kind, SyntaxError> {
        if let Token::Literal(value) = self.peek().clone() {
            self.position += 1;
            return Ok(Kind::Literal(value));
        }
        let start = self.offset();
        let word = self.word("a value")?;
        if !self.take(&Token::Open) {
            return Ok(Kind::Name(self.name(word)));
        }
        let call: fn(Name) -> Kind = match word {
            "defined" => Kind::Defined,
            "text" => |name| Kind::Name(Name { is_text: true, ..name }),
            _ => {
                return Err(SyntaxError::new(start, format!("there is no function `{word}`"))
                    .hint("the functions are `defined(name)` and `text(name)`"));
            }
        };
        let word = self.word("a name")?;
        self.close()?;
        Ok(call(self.name(word)))
    }

    fn word(&mut self, wanted: &str) -> Result<&'a str, SyntaxError> {
        let word = self.current_text();
        if self.take(&Token::Name) { Ok(word) } else { Err(self.unexpected(wanted)) }
    }

    fn name(&mut self, text: &'a str) -> Name {
        let index = self.names.len();
        self.names.entry(text).or_insert_with(|| Name { text: text.into(), index, is_text: false }).clone()
    }

    fn nested(&mut self, inner: fn(&mut Self) -> Parsed) -> Parsed {
        if self.depth == DEEPEST_NESTING {
            let message = format!("the expression is nested more than {DEEPEST_NESTING} deep");
            return Err(SyntaxError::new(self.offset(), message));
        }
        self.depth += 1;
        let node = inner(self);
        self.depth -= 1;
        node
    }

    fn close(&mut self) -> Result<(), SyntaxError> {
        if self.take(&Token::Close) { Ok(()) } else { Err(self.unexpected("`)`")) }
    }

    fn unexpected(&self, wanted: &str) -> SyntaxError {
        let found = self.current_text();
        let message = match self.peek() {
            Token::End => format!("the expression ends where {wanted} should follow"),
            _ => format!("expected {wanted}, but found `{found}`"),
        };
        let error = SyntaxError::new(self.offset(), message);
        match found {
            "AND" | "OR" | "LT" | "LE" | "GT" | "GE" => error.hint("operators are written in lower case"),
            "eq" | "is" | "equals" => error.hint("compare with `==`"),
            "ne" | ">" => error.hint("`!=` means \"is not equal to\""),
            _ => error,
        }
    }

    /// A node that ends with the token last taken.
    fn node(&self, start: usize, kind: Kind) -> Node {
        Node { kind, span: start..self.tokens[self.position - 1].1.end }
    }

    fn take(&mut self, token: &Token) -> bool {
        let is_next = self.peek() == token;
        self.position += usize::from(is_next);
        is_next
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.position].0
    }

    fn offset(&self) -> usize {
        self.tokens[self.position].1.start
    }

    fn current_text(&self) -> &'a str {
        &self.text[self.tokens[self.position].1.clone()]
    }
}
