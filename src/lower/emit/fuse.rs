//! Turns a sum with a product into one operation, where gc does so. The result then has one rounding less.

use cranelift_entity::SecondaryMap;
use gantry_base::Map;
use gantry_lir::{Binary, Function, Inst, Op, Scalar, Unary, Value};
use smallvec::{SmallVec, smallvec};

/// What gc's simplifications leave of a float.
#[derive(Clone, Copy, Default)]
enum Form {
    #[default]
    Other,
    Constant(f64),
    Negation,
    Product(Product),
}

#[derive(Clone, Copy)]
struct Product {
    factors: [Value; 2],
    is_negated: bool,
    /// It or one of its factors is a negation. Of two products, gc then fuses the other.
    has_sign: bool,
    /// Rises with the order of computing.
    number: Value,
}

impl Product {
    fn negated(self) -> Product {
        Product { is_negated: !self.is_negated, has_sign: !self.has_sign, ..self }
    }
}

struct Fuser {
    forms: SecondaryMap<Value, Form>,
    /// By type, how many sums of two products the function has.
    sums_of_products: Map<Scalar, u32>,
}

pub fn fuse_products(function: &mut Function) {
    if !function.insts().any(|inst| matches!(inst.op, Op::Binary(Binary::FloatMul))) {
        return;
    }
    let mut fuser = Fuser { forms: SecondaryMap::new(), sums_of_products: Map::default() };
    function.insts().for_each(|inst| fuser.observe(inst, function));
    for index in 0..function.order.len() {
        let block = function.order[index];
        let mut fused = Vec::new();
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let inst = fuser.fuse(inst, function, &mut fused);
            fused.push(inst);
        }
        function.blocks[block].insts = fused;
    }
    super::prune::prune(function);
}

impl Fuser {
    fn product(&self, value: Value) -> Option<Product> {
        if let Form::Product(product) = self.forms[value] { Some(product) } else { None }
    }

    fn observe(&mut self, inst: &Inst, function: &Function) {
        let &[result] = &inst.results[..] else { return };
        let (scalar, forms) = (function.values[result], &self.forms);
        self.forms[result] = match (inst.op, &inst.args[..]) {
            (Op::Const(bits), _) if scalar == Scalar::F32 => Form::Constant(f32::from_bits(bits as u32).into()),
            (Op::Const(bits), _) if scalar == Scalar::F64 => Form::Constant(f64::from_bits(bits)),
            (Op::Unary(Unary::FloatNeg), &[x]) => Self::negation(forms[x]),
            (Op::Binary(op), &[x, y]) => match (op, forms[x], forms[y]) {
                // gc computes these while it compiles. Only that they are constants matters here.
                (_, Form::Constant(_), Form::Constant(_)) => Form::Constant(f64::NAN),
                (Binary::FloatMul | Binary::FloatDiv, form, Form::Constant(1.0))
                | (Binary::FloatMul, Form::Constant(1.0), form) => form,
                (Binary::FloatMul | Binary::FloatDiv, form, Form::Constant(-1.0))
                | (Binary::FloatMul, Form::Constant(-1.0), form) => Self::negation(form),
                (Binary::FloatMul, _, Form::Constant(2.0)) | (Binary::FloatMul, Form::Constant(2.0), _) => Form::Other,
                (Binary::FloatMul, first, second) => {
                    let has_sign = matches!(first, Form::Negation) != matches!(second, Form::Negation);
                    Form::Product(Product { factors: [x, y], is_negated: false, has_sign, number: result })
                }
                (Binary::FloatAdd, Form::Product(_), Form::Product(_)) => {
                    *self.sums_of_products.entry(scalar).or_default() += 1;
                    Form::Other
                }
                _ => Form::Other,
            },
            _ => Form::Other,
        };
    }

    fn negation(form: Form) -> Form {
        match form {
            Form::Product(product) => Form::Product(product.negated()),
            Form::Constant(value) => Form::Constant(-value),
            Form::Negation => Form::Other,
            Form::Other => Form::Negation,
        }
    }

    /// Returns what takes the place of `inst`, and adds to `before` what that needs.
    fn fuse(&self, inst: Inst, function: &mut Function, before: &mut Vec<Inst>) -> Inst {
        let (Op::Binary(op), &[x, y]) = (inst.op, &inst.args[..]) else { return inst };
        let scalar = function.values[x];
        let (x, y, subtracts) = match (op, self.forms[x], self.forms[y]) {
            (Binary::FloatAdd | Binary::FloatSub, ..) => (x, y, op == Binary::FloatSub),
            // gc doubles by adding.
            (Binary::FloatMul, _, Form::Constant(2.0)) => (x, x, false),
            (Binary::FloatMul, Form::Constant(2.0), _) => (y, y, false),
            _ => return inst,
        };
        let takes_first = match (self.product(x), self.product(y)) {
            (None, None) => return inst,
            (Some(first), Some(second)) if first.has_sign != second.has_sign => second.has_sign,
            // While gc looks for equal sums, it puts the earlier product second.
            (Some(first), Some(second)) => {
                let has_twin = self.sums_of_products.get(&scalar).is_some_and(|&count| count > 1);
                !subtracts && has_twin && first.number < second.number
            }
            (first, _) => first.is_some(),
        };
        let (multiplied, addend) = if takes_first { (x, y) } else { (y, x) };
        let Product { factors: [left, right], is_negated, .. } =
            self.product(multiplied).expect("it was chosen as one");
        let mut signed = |value: Value, is_negated: bool| {
            if !is_negated {
                return value;
            }
            let negation = function.values.push(scalar);
            let (op, args, results) = (Op::Unary(Unary::FloatNeg), smallvec![value], smallvec![negation]);
            before.push(Inst { op, args, results, site: inst.site });
            negation
        };
        let left = signed(left, is_negated != (subtracts && !takes_first));
        let args: SmallVec<_> = smallvec![left, right, signed(addend, subtracts && takes_first)];
        Inst { op: Op::MulAdd, args, ..inst }
    }
}
