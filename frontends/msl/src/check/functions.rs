//! Declarations of functions, their instances, and the entry points among them.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spivot_ir::spirv::ExecutionModel;
use spivot_ir::{FunctionId, Span};
use spivot_preprocess::Name;

use super::deduction::Bindings;
use super::scopes::{Callee, Entity, ScopeId};
use super::templates::{Arg, flattened};
use super::{Checked, Checker, EntryRequest, Operand, ensure, fail};
use crate::syntax::{
    Attribute, ExprKind, Function, FunctionBody, Mentions, Specifiers, TemplateParameter, TypeKind, TypeSyntax,
};
use crate::ty::{ClassId, FunctionType, Qualified, Qualifiers, Space, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeclaredId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceId(pub usize);

/// One declaration. A prototype and its definition are two, which overload resolution tells to be the same.
pub struct Declared<'a> {
    pub syntax: &'a Function,
    pub template: Option<&'a [TemplateParameter]>,
    pub scope: ScopeId,
    /// If it has a `this`.
    pub class: Option<ClassId>,
    /// The `this` around a lambda.
    pub captured_this: Option<Operand>,
    pub instances: FxHashMap<Vec<Arg>, InstanceId>,
}

impl<'a> Declared<'a> {
    pub fn new(
        syntax: &'a Function,
        template: Option<&'a [TemplateParameter]>,
        scope: ScopeId,
        class: Option<ClassId>,
    ) -> Declared<'a> {
        Declared { syntax, template, scope, class, captured_this: None, instances: FxHashMap::default() }
    }
}

pub struct Instance<'a> {
    pub declared: DeclaredId,
    /// That of the definition, once that is found.
    pub syntax: &'a Function,
    /// It has the template's arguments.
    pub scope: ScopeId,
    pub args: Vec<Arg>,
    pub parameters: Rc<[Qualified]>,
    /// `None` until the body tells it, for `auto`.
    pub result: Option<Qualified>,
    pub is_template: bool,
    /// By stage, unless it is inlined.
    pub emitted: Vec<(Option<ExecutionModel>, Checked<FunctionId>)>,
    pub is_checked: bool,
    /// Whether its body is being walked, so that a call of it is recursive.
    pub is_entered: bool,
    pub is_kernel: bool,
    /// The instance that has its body, once that is looked for.
    definition: Option<InstanceId>,
}

/// The parameters, and the result unless it is `auto`.
type Signature = (Vec<Qualified>, Option<Qualified>);

const STAGES: [(&str, ExecutionModel); 3] =
    [("kernel", ExecutionModel::GLCompute), ("vertex", ExecutionModel::Vertex), ("fragment", ExecutionModel::Fragment)];

pub fn has_auto(ty: &TypeSyntax) -> bool {
    match &ty.kind {
        TypeKind::Pointer(inner) | TypeKind::Reference(inner) | TypeKind::Array(inner, _) => has_auto(inner),
        kind => matches!(kind, TypeKind::Auto),
    }
}

impl<'a> Checker<'a> {
    pub fn declare_function(&mut self, syntax: &'a Function, template: Option<&'a [TemplateParameter]>) -> Checked<()> {
        let (name, span) = (syntax.name.last().name, syntax.span);
        if template.is_some_and(<[_]>::is_empty) {
            return self.specialize_function(syntax);
        }

        let scope = self.qualifier_scope(&syntax.name)?.unwrap_or(self.scope);
        let is_friend = syntax.specifiers.contains(Specifiers::FRIEND);
        let (owner, id) = (self.scope_mut(scope).class.filter(|_| !is_friend), DeclaredId(self.functions.len()));
        let siblings =
            if let Some(Entity::Functions(callee)) = self.own(scope, name) { &callee.declared[..] } else { &[] };
        // A definition outside its class does not repeat `static`.
        let is_static = syntax.specifiers.contains(Specifiers::STATIC)
            || scope != self.scope && siblings.iter().any(|it| self.functions[it.0].class.is_none());
        self.functions.push(Declared::new(syntax, template, scope, owner.filter(|_| !is_static)));
        match owner {
            Some(class) if syntax.is_constructor => self.classes[class.0 as usize].constructors.push(id),
            Some(class) if self.text(name) == "operator" => self.classes[class.0 as usize].conversions.push(id),
            _ => self.add_overload(if is_friend { self.unit_of(scope) } else { scope }, name, id, span)?,
        }
        if template.is_some() || owner.is_some() || is_friend {
            return Ok(());
        }
        ensure!(
            self,
            self.text(name) != "main" || scope != self.unit_of(scope),
            span,
            "a function cannot be named `main`"
        );
        let instance = self.instance(id, Vec::new(), span)?;
        self.request_entry_point(instance, &[], span)
    }

    fn add_overload(&mut self, scope: ScopeId, name: Name, id: DeclaredId, span: Span) -> Checked<()> {
        let mut callee = match self.own(scope, name) {
            Some(Entity::Functions(callee)) => callee.clone(),
            None | Some(Entity::Type(_) | Entity::Faulty) => Callee { name: Some(name), ..Callee::default() },
            Some(_) => return fail!(self, span, "`{}` is declared twice in this scope", self.text(name)),
        };
        callee.declared.push(id);
        self.bind(scope, name, Entity::Functions(callee));
        Ok(())
    }

    /// `known` has a slot for each parameter of its template.
    pub fn instance(&mut self, id: DeclaredId, known: Vec<Option<Arg>>, span: Span) -> Checked<InstanceId> {
        let Declared { syntax, template, scope, ref instances, .. } = self.functions[id.0];
        let stated: Option<Vec<Arg>> = known.iter().cloned().collect();
        if let Some(&found) = stated.and_then(|args| instances.get(&args)) {
            return Ok(found);
        }
        let (scope, args) = template
            .map_or(Ok((scope, Vec::new())), |parameters| self.bind_parameters(&[parameters], known, scope, span))?;
        if let Some(&found) = self.functions[id.0].instances.get(&args) {
            return Ok(found);
        }
        let (parameters, result) =
            self.nested(span, |checker| checker.in_scope(scope, |checker| checker.signature(syntax)))?;
        let (instance, is_template) = (InstanceId(self.instances.len()), template.is_some());
        self.functions[id.0].instances.insert(args.clone(), instance);
        self.instances.push(Instance {
            declared: id,
            syntax,
            scope,
            args,
            parameters: parameters.into(),
            result,
            is_template,
            emitted: Vec::new(),
            is_checked: syntax.is_lambda,
            is_entered: false,
            is_kernel: false,
            definition: None,
        });
        Ok(instance)
    }

    fn signature(&mut self, syntax: &'a Function) -> Checked<Signature> {
        let mut parameters = Vec::with_capacity(syntax.parameters.len());
        for parameter in &syntax.parameters {
            let scopes = if parameter.is_pack {
                self.pack_scopes(&Mentions::of_type(&parameter.ty).names, parameter.span)?
            } else {
                vec![self.scope]
            };
            for scope in scopes {
                let ty = self.in_scope(scope, |checker| checker.resolve_type(&parameter.ty))?;
                let ty = self.decayed(ty);
                let is_placed = ty.qualifiers.space.is_some_and(|space| space != Space::Thread);
                ensure!(
                    self,
                    !is_placed && ty.ty != Ty::Void,
                    parameter.span,
                    "a parameter that is passed by value cannot be `{}`",
                    self.describe_qualified(ty)
                );
                parameters.push(ty);
            }
        }
        if has_auto(&syntax.result) {
            return Ok((parameters, None));
        }
        // A result after `->` may speak of the parameters.
        let result = self.in_block(self.scope, |checker| {
            for (parameter, &ty) in syntax
                .parameters
                .iter()
                .zip(&parameters)
                .filter(|_| matches!(syntax.result.kind, TypeKind::Decltype(_)))
            {
                let stand_in = checker.stand_in(ty, parameter.span)?;
                checker.bind(checker.scope, parameter.name, Entity::Local(stand_in, ty));
            }
            checker.resolve_type(&syntax.result)
        })?;
        Ok((parameters, Some(result)))
    }

    /// What `this` points to.
    pub fn this_type(&self, id: DeclaredId) -> Option<Qualified> {
        let Declared { syntax, class, .. } = self.functions[id.0];
        class.map(|class| Qualified { ty: Ty::Class(class), qualifiers: syntax.qualifiers.union(Qualifiers::THREAD) })
    }

    /// The instance of a template that a declaration names, with or without spelling out its parameters.
    fn named_instance(&mut self, syntax: &'a Function, has_parameters: bool) -> Checked<InstanceId> {
        let span = syntax.span;
        let Entity::Functions(callee) = self.resolve(&syntax.name, false)? else {
            return fail!(self, span, "this is no function template");
        };
        let spelled = has_parameters.then(|| self.signature(syntax)).transpose()?;
        let mut templates = callee;
        templates.declared.retain(|id| self.functions[id.0].template.is_some());
        self.instance_with(&templates, spelled, span)
    }

    /// The one of a set of functions that a template's parameter of type `wanted` takes.
    pub fn narrowed(&mut self, callee: &Callee, wanted: Ty, span: Span) -> Checked<Callee> {
        ensure!(self, matches!(wanted, Ty::Function(_)), span, "a function is no `{}`", self.describe(wanted));
        let (Ty::Function(FunctionType::Signature(index)), None) = (wanted, callee.library) else {
            return Ok(callee.clone());
        };
        let types = &self.signatures[index as usize];
        let id = self.instance_with(callee, Some((types[1..].to_vec(), Some(types[0]))), span)?;
        let Instance { declared, ref args, is_template, .. } = self.instances[id.0];
        Ok(Callee {
            declared: [declared].into_iter().collect(),
            args: is_template.then(|| flattened(args)),
            ..callee.clone()
        })
    }

    /// The instance of one of a set of functions that has these parameters and this result.
    fn instance_with(&mut self, callee: &Callee, spelled: Option<Signature>, span: Span) -> Checked<InstanceId> {
        let is_only = callee.declared.len() == 1;
        for &id in callee.declared.iter().rev() {
            let Declared { template, syntax: pattern, scope, .. } = self.functions[id.0];
            let parameters = template.unwrap_or_default();
            let fit = |checker: &mut Self| {
                let mut bindings = Bindings::new(
                    parameters,
                    checker.stated_args(parameters, callee.args.as_deref().unwrap_or_default(), span)?,
                );
                let result = spelled.as_ref().and_then(|spelled| spelled.1).map(|result| (&pattern.result, result));
                let pairs = pattern
                    .parameters
                    .iter()
                    .map(|parameter| &parameter.ty)
                    .zip(spelled.iter().flat_map(|spelled| spelled.0.iter().copied()));
                for (pattern, actual) in pairs.chain(result) {
                    checker.in_scope(scope, |checker| checker.deduce(&mut bindings, pattern, actual));
                }
                let instance = checker.instance(id, bindings.known, span)?;
                let found = checker.instances[instance.0].parameters.iter().map(|it| it.ty);
                let is_same = spelled.as_ref().is_none_or(|spelled| found.eq(spelled.0.iter().map(|it| it.ty)));
                ensure!(
                    checker,
                    is_same,
                    span,
                    "these parameters are not those of `{}`",
                    checker.describe_function(instance)
                );
                Ok(instance)
            };
            if let Some(instance) = if is_only { Some(fit(self)?) } else { self.attempt(fit) } {
                return Ok(instance);
            }
        }
        fail!(self, span, "no function or template of this name has such a type")
    }

    /// `template <> ...`.
    fn specialize_function(&mut self, syntax: &'a Function) -> Checked<()> {
        let (id, scope) =
            (self.named_instance(syntax, true)?, self.qualifier_scope(&syntax.name)?.unwrap_or(self.scope));
        let instance = &mut self.instances[id.0];
        (instance.syntax, instance.scope) = (syntax, scope);
        self.request_entry_point(id, &[], syntax.span)
    }

    /// `template ...;`
    pub fn instantiate_function(&mut self, syntax: &'a Function, has_parameters: bool) -> Checked<()> {
        let instance = self.named_instance(syntax, has_parameters)?;
        self.request_entry_point(instance, &syntax.attributes, syntax.span)
    }

    pub fn stage_of(&self, attributes: &[Rc<Attribute>]) -> Option<ExecutionModel> {
        attributes
            .iter()
            .find_map(|attribute| STAGES.iter().find(|row| row.0 == self.text(attribute.name)))
            .map(|row| row.1)
    }

    fn request_entry_point(&mut self, instance: InstanceId, added: &'a [Rc<Attribute>], span: Span) -> Checked<()> {
        if self.unit_of(self.scope) != ScopeId::MAIN {
            return Ok(());
        }
        let syntax = self.instances[instance.0].syntax;
        let stage = self.stage_of(added).or(self.stage_of(&syntax.attributes));
        let Some(stage) = stage.filter(|_| matches!(syntax.body, FunctionBody::Statements(_))) else {
            let is_stage = |attribute: &&Rc<Attribute>| {
                matches!(self.text(attribute.name), "object" | "mesh" | "intersection" | "visible")
            };
            let other = syntax.attributes.iter().find(is_stage).map(|attribute| self.text(attribute.name));
            return other.map_or(Ok(()), |other| {
                Err(self.unsupported(span, format_args!("`[[{other}]]` functions are not supported")))
            });
        };
        let attributes: Vec<&Attribute> =
            added.iter().chain(&syntax.attributes).map(|attribute| &**attribute).collect();
        let host_name = attributes.iter().find(|attribute| self.text(attribute.name) == "host_name");
        let name = match host_name.map(|attribute| (&attribute.args[..], attribute.span)) {
            Some(([only], _)) if let ExprKind::String(name) = &only.kind => name.clone(),
            Some((_, span)) => return fail!(self, span, "`host_name` takes a string"),
            None => self.text(syntax.name.last().name).into(),
        };
        (self.instances[instance.0].is_checked, self.instances[instance.0].is_kernel) =
            (true, stage == ExecutionModel::GLCompute);
        self.requests.push(EntryRequest { instance, name, stage, attributes, span });
        Ok(())
    }

    /// The instance that has the body: itself, or that of a later declaration of the same function.
    pub fn definition(&mut self, id: InstanceId, span: Span) -> Checked<InstanceId> {
        let found = self.instances[id.0].definition.map_or_else(|| self.find_definition(id, span), Ok)?;
        Ok(*self.instances[id.0].definition.insert(found))
    }

    fn find_definition(&mut self, id: InstanceId, span: Span) -> Checked<InstanceId> {
        let Instance { declared, syntax, ref args, .. } = self.instances[id.0];
        let known: Vec<_> = args.iter().cloned().map(Some).collect();
        if let Some(found) = self.outside_definition(id, &known, span) {
            return Ok(found);
        }
        match syntax.body {
            FunctionBody::Statements(_) | FunctionBody::Default => return Ok(id),
            FunctionBody::Deleted => return fail!(self, span, "`{}` is deleted", self.describe_function(id)),
            FunctionBody::None => {}
        }
        let Declared { scope, template, .. } = self.functions[declared.0];
        for other in self.definitions_in(scope, syntax) {
            let is_alike = self.functions[other.0].template.map(<[_]>::len) == template.map(<[_]>::len);
            if let Some(found) = is_alike
                .then(|| self.attempt(|checker| checker.instance(other, known.clone(), span)))
                .flatten()
                .filter(|&found| self.is_same_function(id, found))
            {
                return Ok(found);
            }
        }
        self.linked_definition(id, span)
    }

    /// The functions of a scope that have a body and the name of this one.
    pub fn definitions_in(&self, scope: ScopeId, syntax: &Function) -> Vec<DeclaredId> {
        let name = syntax.name.last().name;
        let all = match (self.own(scope, name), self.scopes_class(scope)) {
            (_, Some(class)) if syntax.is_constructor => &self.classes[class.0 as usize].constructors[..],
            (_, Some(class)) if self.text(name) == "operator" => &self.classes[class.0 as usize].conversions,
            (Some(Entity::Functions(callee)), _) => &callee.declared,
            _ => &[],
        };
        all.iter()
            .copied()
            .filter(|id| matches!(self.functions[id.0].syntax.body, FunctionBody::Statements(_)))
            .collect()
    }

    pub fn is_same_function(&self, first: InstanceId, second: InstanceId) -> bool {
        let [first, second] = [first, second].map(|id| &self.instances[id.0]);
        first.parameters.iter().map(|it| it.ty).eq(second.parameters.iter().map(|it| it.ty))
            && self.this_type(first.declared) == self.this_type(second.declared)
            && first.args == second.args
            && (first.result == second.result || self.text(first.syntax.name.last().name) != "operator")
    }

    pub fn describe_function(&self, id: InstanceId) -> String {
        let instance = &self.instances[id.0];
        let args = if instance.is_template { self.describe_args(&instance.args) } else { String::new() };
        let parameters: Vec<String> = instance.parameters.iter().map(|parameter| self.describe(parameter.ty)).collect();
        format!("{}{args}({})", self.text(instance.syntax.name.last().name), parameters.join(", "))
    }
}
