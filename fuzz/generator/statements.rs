//! Statements. Each ends its line, so that the line of a panic says much.

use crate::scope::{Generator, Helper, Variable};
use crate::types::{I32, Type, U32, USIZE};

impl Generator {
    /// The statements of a block, which ends by digesting the variables that it declared.
    pub fn statements(&mut self, count: usize) -> String {
        let known = self.scope.variables.len();
        let text: String = (0..count).map(|_| self.statement()).collect();
        text + &self.digest_from(known)
    }

    pub fn digest_from(&self, known: usize) -> String {
        let new = self.scope.variables.iter().skip(known).filter(|_| self.scope.has_effects);
        new.map(|variable| format!("h = {}.mixed(h);\n", variable.name)).collect()
    }

    /// A block after `head`, whose variables it digests too.
    fn block_after(&mut self, head: impl FnOnce(&mut Self) -> String) -> String {
        self.nested(|this| {
            let known = this.scope.variables.len();
            let head = head(this);
            let count = 1 + this.below(2);
            format!("{head} {{\n{}{}}}", this.digest_from(known), this.statements(count))
        })
    }

    pub fn statement(&mut self) -> String {
        self.fuel = self.fuel.saturating_sub(2);
        let choice = self.below(if self.fuel == 0 { 9 } else { 23 });
        let text = match choice {
            3..=6 => self.assignment(),
            7 | 8 => self.store(),
            9 | 10 => {
                let then = self.block_after(|this| format!("if {}", this.condition()));
                Some(if self.one_in(2) {
                    then + &self.block_after(|_| " else".to_owned())
                } else {
                    then
                })
            }
            11 => Some(self.match_on(|this| this.block_after(|_| String::new()))),
            12..=15 => Some(self.a_loop()),
            16 => self.jump().map(|jump| format!("if {} {{ {jump} }}", self.expr(&Type::Bool))),
            17 => self.let_else(),
            18 | 19 => self.through_reference(),
            20 => Some(self.local_closure()),
            21 if !self.scope.in_method => self.mutating_call(),
            22 if self.one_in(2) => Some(self.read_only(Self::assertion)),
            2 if self.one_in(3) => Some(self.inferred_later()),
            _ => None,
        };
        text.unwrap_or_else(|| self.declaration()) + "\n"
    }

    fn declaration(&mut self) -> String {
        let (ty, mutable) = (self.new_type(2), !self.one_in(3));
        let annotated = self.one_in(3);
        let value = if annotated { self.operand(&ty) } else { self.expr(&ty) };
        let (name, keyword) = (self.declare(&ty, mutable), if mutable { "let mut" } else { "let" });
        match annotated {
            true if self.one_in(4) => format!("{keyword} {name}: {ty};\n{name} = {value};"),
            true => format!("{keyword} {name}: {ty} = {value};"),
            false => format!("{keyword} {name} = {value};"),
        }
    }

    /// A variable whose type only a later statement settles.
    fn inferred_later(&mut self) -> String {
        let ty = self.number_type();
        let (condition, value) = (self.expr(&Type::Bool), self.expr(&ty));
        let literal = if matches!(ty, Type::Float(_)) { "0.1" } else { "100" };
        let (ty, first, second) = match self.below(3) {
            0 => (ty.option(), "None".to_owned(), format!("Some({value})")),
            1 => (ty.array(2), format!("[{literal}; 2]"), format!("[{literal}, {value}]")),
            _ => (ty, format!("{literal} + {literal}"), value),
        };
        let name = self.declare(&ty, true);
        format!("let mut {name} = {first};\nif {condition} {{ {name} = {second}; }}")
    }

    fn assignment(&mut self) -> Option<String> {
        let (Variable { name, ty, .. }, _) = self.place(true, |_| true)?;
        if !(ty.is_number() || ty == Type::Bool) || self.one_in(2) {
            return Some(format!("{name} = {};", self.operand(&ty)));
        }
        let op = self.operator(&ty);
        Some(format!("{name} {op}= {};", self.right_operand(op, &ty)))
    }

    fn store(&mut self) -> Option<String> {
        let index =
            self.scope.has_effects.then(|| self.read_only(|this| this.slice_index("ys")))?;
        let store = format!("ys[{index}] {} {};", self.word("= = ^= +="), self.expr(&U32));
        Some(if self.one_in(3) {
            format!("if ({index}) < ys.len() {{\n{store}\n}}")
        } else {
            store
        })
    }

    fn a_loop(&mut self) -> String {
        let (label, kind) = (self.name("'l"), self.below(8));
        self.block_after(|this| {
            let head = match kind {
                0..=2 => {
                    let range = format!("{}{}{}", this.below(2), this.word(".. .. ..="), this.count());
                    format!("{label}: for {} in {range}", this.declare(&USIZE, false))
                }
                3 | 4 => {
                    // The iterator's closures must not borrow what the body may assign.
                    let (iterator, item) = this.nested(|this| {
                        this.scope.variables.retain(|variable| !variable.mutable);
                        this.read_only(Self::iterator)
                    });
                    let (name, rest) = (this.declare(&item, false), this.name("it"));
                    let started = format!("let mut {rest} = {iterator};\n{rest}.next();\n{label}:");
                    match this.below(6) {
                        0 => format!("{started} while let Some({name}) = {rest}.next()"),
                        1 => format!("{started} for {name} in {}{rest}", this.pick(&["", "&mut "])),
                        _ => format!("{label}: for {name} in {iterator}"),
                    }
                }
                5 if this.scope.has_effects => {
                    this.scope.has_effects = false;
                    let name = this.name("r");
                    let adapter = this.word("iter_mut() iter_mut().rev() iter_mut().step_by(2) iter_mut().skip(n)");
                    this.scope.variables.push(Variable { name: format!("(*{name})"), ty: U32, mutable: true });
                    format!("{label}: for {name} in ys.{adapter}")
                }
                _ => {
                    let (bound, other) = (this.count(), this.read_only(|this| this.expr(&Type::Bool)));
                    let (counter, limit) = (this.declare(&USIZE, false), this.name("k"));
                    format!(
                        "let (mut {counter}, {limit}) = (0usize, {bound});\n\
                         {label}: while {{ {counter} += 1; {counter} <= {limit} }} && ({counter} < 3 || {other})"
                    )
                }
            };
            this.scope.loops.push(label);
            head
        })
    }

    fn let_else(&mut self) -> Option<String> {
        let (jump, ty) = (self.jump()?, self.any_type());
        let value = self.expr(&ty);
        Some(format!("let {} = ({value}) else {{ {jump} }};", self.pattern(&ty, 0)))
    }

    /// A block in which a place is reached through a mutable reference.
    fn through_reference(&mut self) -> Option<String> {
        self.nested(|this| {
            let (place, root) = this.place(true, |_| true)?;
            this.hide(&root);
            let (name, mut ty) = (this.name("r"), place.ty.clone());
            let head = match (&place.ty, this.place(true, |other| *other == place.ty)) {
                (_, Some((other, root))) => {
                    this.hide(&root);
                    let first = this.read_only(|this| this.expr(&Type::Bool));
                    // The indices are found before either borrow.
                    let fixed = |place: &Variable| !place.name.contains(['(', '%']);
                    (fixed(&place) && fixed(&other)).then(|| {
                        format!(
                            "if let {name} = either({first}, &mut {}, &mut {})",
                            place.name, other.name
                        )
                    })?
                }
                (Type::Option(inner), _) => {
                    ty = (**inner).clone();
                    format!("if let Some({name}) = &mut {}", place.name)
                }
                (Type::Array(element, _), _) => {
                    ty = (**element).clone();
                    format!("for {name} in &mut {}", place.name)
                }
                _ => format!("if let ref mut {name} = {}", place.name),
            };
            this.scope.variables.push(Variable { name: format!("(*{name})"), ty, mutable: true });
            let change = this.assignment()?;
            Some(format!("{head} {{\n{change}\n{}}}", this.statements(1)))
        })
    }

    /// A closure that stays in scope with copies of what it captures, or one that changes them.
    fn local_closure(&mut self) -> String {
        let (name, param, returns) = (self.name("g"), self.number_type(), self.number_type());
        if self.one_in(2) {
            let text = self.read_only(|this| {
                let keyword = this.forget_references();
                format!(
                    "let {name} = {keyword}|{}: {param}| {};",
                    this.declare(&param, false),
                    this.expr(&returns)
                )
            });
            self.scope.helpers.push(Helper { name, params: vec![param], returns });
            return text;
        }
        let arguments = self.list(&[param.clone(), param.clone()]);
        let closure = self.nested(|this| {
            (this.scope.returns, this.scope.loops) = (None, Vec::new());
            this.block_after(|this| format!("|{}: {param}|", this.declare(&param, false)))
        });
        format!(
            "if let (p, q) = ({arguments}) {{\nlet mut {name} = {closure};\n{name}(p);\n{name}(q);\n}}"
        )
    }

    fn mutating_call(&mut self) -> Option<String> {
        if self.scope.has_effects && self.one_in(2) {
            return Some(self.read_only(|this| match this.below(4) {
                0 => format!("ys.swap({}, {});", this.count(), this.count()),
                1 => format!("ys[..{}].fill({});", this.count(), this.expr(&U32)),
                2 => format!("ys[1..3].copy_from_slice(&{});", this.expr(&U32.array(2))),
                _ => format!(
                    "if let ([.., p], [q, ..]) = ys.split_at_mut({}) {{ std::mem::swap(p, q); }}",
                    this.count()
                ),
            }));
        }
        let (place, root) =
            self.place(true, |ty| matches!(ty, Type::Array(..) | Type::Option(_) | Type::Struct))?;
        let call = self.read_only(|this| {
            this.hide(&root);
            match &place.ty {
                Type::Array(element, _) if this.one_in(2) => {
                    format!("fill({})", this.expr(element))
                }
                Type::Array(_, len) => format!("swap({}, {})", this.index(*len), this.index(*len)),
                Type::Option(inner) if this.one_in(2) => format!("replace({})", this.expr(inner)),
                Type::Option(_) => "take()".to_owned(),
                _ => format!("update({})", this.expr(&I32)),
            }
        });
        Some(format!("{}.{call};", place.name))
    }

    fn assertion(&mut self) -> String {
        let ty = Some(self.any_type()).filter(Type::is_exact).unwrap_or(I32);
        let (value, rarely) = (self.expr(&ty), format!("{} % 8 == 5", self.expr(&U32)));
        match self.below(4) {
            0 => format!("assert_ne!({value}, {});", self.expr(&ty)),
            1 => format!("if {rarely} {{ assert_eq!({value}, {}, \"why\"); }}", self.expr(&ty)),
            2 => format!("debug_assert!(!({rarely}), \"debug {{:?}}\", {value});"),
            _ => format!(
                "if {rarely} {{ panic!(\"{{:{}?}}\", {value}); }}",
                self.word("# 6 <+4 #06x")
            ),
        }
    }
}
