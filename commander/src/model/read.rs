//! Reads a rule model, and notes every mistake in it with its place.

use super::solvable::require_solvable;
use super::{
    Assignment, Content, Formula, Input, Model, Output, Rule, Slot, Variable, fields, graphwalker, literal,
};
use crate::expression::{Expression, Kind, SyntaxError};
use crate::input::{self, Diagnostic, Diagnostics, Element, quoted};
use foldhash::HashSet;

/// Reads a rule model or a GraphWalker model. The result is complete only if no mistake was reported.
pub fn read(file: &input::Input, diagnostics: &Diagnostics) -> Option<Model> {
    let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
    let first = file.bytes.iter().find(|byte| byte.is_ascii_graphic());
    if first == Some(&b'{')
        || (first != Some(&b'<') && file.path.extension().is_some_and(|ending| ending == "json"))
    {
        return graphwalker::read(file, &stem, diagnostics);
    }
    input::read_xml(file, "model", diagnostics, |root| model(root, &stem))
}

fn model(root: Element, stem: &str) -> Model {
    root.allow(&[&["name"]]);
    let children: Vec<Element> = root.children_named(&["description", "state", "input", "rule"]).collect();
    let named =
        |name: &str| children.iter().copied().filter(|child| child.name() == name).collect::<Vec<_>>();
    let name = root.get("name").map(str::trim).filter(|name| !name.is_empty()).unwrap_or(stem).to_owned();
    let mut model = Model { name, ..Model::default() };
    for (name, element) in distinct(named("state"), "name", identifier) {
        element.allow(&[&["name", "initial"]]);
        element.expect_empty();
        let initial =
            literal(element.one_of(&["initial"]).and_then(|name| element.get(name)).unwrap_or_default());
        model.variables.push(Variable { name, initial });
    }
    let mut unstated_precisions = Vec::new();
    for (name, element) in distinct(named("input"), "name", word) {
        element.allow(&[&["name"]]);
        let mut input = Input { name, fields: Vec::new(), rules: Vec::new() };
        for (name, element) in distinct(element.children_named(&["field"]), "name", identifier) {
            unstated_precisions
                .extend((!element.has("decimals")).then_some((model.inputs.len(), input.fields.len())));
            input.fields.push(fields::read(name, element));
        }
        model.inputs.push(input);
    }
    for (id, element) in distinct(named("rule"), "id", word) {
        if let Some(rule) = rule(id, element, &model) {
            model.inputs[rule.input].rules.push(model.rules.len());
            model.rules.push(rule);
        }
    }
    if named("rule").is_empty() {
        root.error(Diagnostic::new("this model has no rules", "add a <rule id=\"…\" on=\"…\">"));
    }
    let constants = model.constants();
    for (input, field) in unstated_precisions {
        fields::refine(&mut model.inputs[input].fields[field].domain, &constants);
    }
    model
}

/// Pairs each element with the value of its naming attribute, and reports duplicates.
fn distinct<'a>(
    elements: impl IntoIterator<Item = Element<'a>>,
    attribute: &str,
    parse: fn(&str) -> Result<String, Diagnostic>,
) -> Vec<(String, Element<'a>)> {
    let mut seen = HashSet::default();
    let named =
        elements.into_iter().filter_map(|element| Some((element.required(attribute, parse)?, element)));
    let check = |(name, element): &(String, Element)| {
        if !seen.insert(name.clone()) {
            let message = format!("there is already a <{}> called {}", element.name(), quoted(name));
            element.error_at(attribute, Diagnostic::new(message, "rename one of the two"));
        }
    };
    named.inspect(check).collect()
}

/// Parses a name that expressions can refer to.
fn identifier(text: &str) -> Result<String, Diagnostic> {
    match Expression::parse(text).as_ref().map(|expression| &expression.root().kind) {
        Ok(Kind::Name(name)) if *name.text == *text.trim() => Ok(name.text.to_string()),
        _ => Err(Diagnostic::new(
            format!("an expression could not use the name {}", quoted(text)),
            "begin with a letter, go on with letters, digits, `_` or `.`, and avoid words such as `not`",
        )),
    }
}

/// Parses a name that can be an item of a list, and so has no space or comma.
fn word(text: &str) -> Result<String, Diagnostic> {
    if input::list(text).ne([text.trim()]) || text.contains("${") {
        return Err(Diagnostic::new(
            format!("{} holds a space, a comma or `${{`", quoted(text)),
            "use `-`, `_` or `.`",
        ));
    }
    Ok(text.trim().to_owned())
}

fn position<'a>(
    element: Element,
    attribute: &str,
    kind: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Option<usize> {
    element.required(attribute, |text| {
        known.clone().position(|name| name == text.trim()).ok_or_else(|| {
            let (message, advice) =
                (format!("unknown {kind} {}", quoted(text)), format!("declare it with <{kind}>"));
            element.diagnostics().unknown(message, text.trim(), known.clone(), &advice)
        })
    })
}

fn input_named(element: Element, attribute: &str, model: &Model) -> Option<usize> {
    position(element, attribute, "input", model.inputs.iter().map(|input| input.name.as_str()))
}

fn rule(id: String, element: Element, model: &Model) -> Option<Rule> {
    element.allow(&[&["id", "on", "if", "verifies", "reference"]]);
    let input = input_named(element, "on", model)?;
    let reader = RuleReader { model, input: &model.inputs[input] };
    let verifies = element.optional("verifies", |text| input::list(text).map(word).collect::<Result<_, _>>());
    let mut rule = Rule {
        id,
        place: Some(element.place()),
        input,
        guard: reader.formula(element, "if", Expression::parse_condition),
        verifies: verifies.unwrap_or_default(),
        reference: element.get("reference").map(str::to_owned),
        ..Rule::default()
    };
    for child in element.children_named(&["description", "assign", "output"]) {
        match child.name() {
            "assign" => rule.assignments.extend(reader.assignment(child)),
            "output" => rule.outputs.extend(reader.output(child)),
            _ => {}
        }
    }
    Some(rule)
}

struct RuleReader<'a> {
    model: &'a Model,
    input: &'a Input,
}

impl RuleReader<'_> {
    fn assignment(&self, element: Element) -> Option<Assignment> {
        element.allow(&[&["state", "to"]]);
        element.expect_empty();
        let variable = position(element, "state", "state", self.variable_names());
        let formula = self.formula(element, element.one_of(&["to"])?, Expression::parse)?;
        Some(Assignment { variable: variable?, formula })
    }

    fn output(&self, element: Element) -> Option<Output> {
        element.allow(&[&["name", "value", "after", "within", "unless"]]);
        let members = distinct(element.children_named(&["field"]), "name", |text| Ok(text.to_owned()));
        let members = members.into_iter().filter_map(|(name, member)| {
            member.allow(&[&["name", "value"]]);
            member.expect_empty();
            Some((name, self.formula(member, member.one_of(&["value"])?, Expression::parse)?))
        });
        let members: Vec<_> = members.collect();
        let content = match self.formula(element, "value", Expression::parse) {
            None if members.is_empty() => Content::Nothing,
            None => Content::Object(members),
            Some(formula) => {
                if !members.is_empty() {
                    element.error_at(
                        "value",
                        Diagnostic::new("an output has a `value` or fields, not both", "keep one of the two"),
                    );
                }
                Content::Single(formula)
            }
        };
        let after = element.optional("after", input::duration).unwrap_or_default();
        let within = element.optional("within", input::duration).unwrap_or(Output::USUAL_DEADLINE);
        if after >= within {
            let help =
                "both times count from the input: make `within`, which is 1s unless set, longer than `after`";
            element.error_at("within", Diagnostic::new("this output has no time in which it may come", help));
        }
        let unless = element.has("unless").then(|| input_named(element, "unless", self.model)).flatten();
        Some(Output { name: element.required("name", word)?, content, after, within, unless })
    }

    fn variable_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.model.variables.iter().map(|variable| variable.name.as_str())
    }

    fn formula(
        &self,
        element: Element,
        attribute: &str,
        parse: fn(&str) -> Result<Expression, SyntaxError>,
    ) -> Option<Formula> {
        let fields = self.input.fields.iter().map(|field| field.name.as_str());
        let resolve = |name: &str| {
            let find = |known: &str| known == name;
            match (self.variable_names().position(find), fields.clone().position(find)) {
                (Some(variable), None) => Ok(Slot::Variable(variable)),
                (None, Some(field)) => Ok(Slot::Field(field)),
                (Some(_), Some(_)) => Err(Diagnostic::new(
                    format!("{} is both a state and a field", quoted(name)),
                    "rename one of the two",
                )),
                (None, None) => {
                    let message =
                        format!("{} is neither a state nor a field of {}", quoted(name), self.input.name);
                    let known = self.variable_names().chain(fields.clone());
                    Err(element.diagnostics().unknown(message, name, known, "put text in 'quotes'"))
                }
            }
        };
        element.filled(attribute, |text| {
            Formula::new(require_solvable(parse(text)?)?, resolve)
                .map_err(|(offset, diagnostic): (usize, Diagnostic)| diagnostic.at(offset))
        })
    }
}
