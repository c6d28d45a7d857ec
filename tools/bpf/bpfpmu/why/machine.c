// SPDX-License-Identifier: GPL-2.0
/* Running code on values of which little is known.  See machine.h. */
#include <string.h>

#include "why/machine.h"

/* How far past a pointer a callee is taken to write, where nothing says otherwise. */
#define MAX_LOAN	512

const int argument_registers[MAX_ARGUMENTS] = { RDI, RSI, RDX, RCX, R8, R9 };

static __s64 extend(__s64 number, int size)
{
	return (__s64)((__u64)number << (64 - 8 * size)) >> (64 - 8 * size);
}

static __u64 low_bytes(__s64 number, int size)
{
	return number & ~0ULL >> (64 - 8 * size);
}

static bool is_exact(struct value value, int size)
{
	return value.shape == EXACT && value.size >= size;
}

int error_in_value(struct value value)
{
	__s32 number = value.number;

	return is_exact(value, 4) && number < 0 && number >= -MAX_ERRNO ? -number : 0;
}

static bool is_write(struct value value)
{
	return value.origin == FROM_CALLEE_WRITE || value.origin == FROM_UNSEEN_WRITE;
}

/* All that stays is where it has come from, if that can still be of use. */
static struct value blurred(struct value value)
{
	if (value.origin == FROM_DATA || value.origin == FROM_CONSTANT ||
	    value.origin == FROM_ARGUMENT)
		return (struct value){};

	value.number = is_write(value) ? value.number : 0;
	value.shape = ANYTHING;
	value.size = 0;
	value.doubtful = false;
	return value;
}

static struct value with_number(struct value value, __s64 number, int size)
{
	value.shape = EXACT;
	value.number = number;
	value.size = size;
	return value;
}

struct value value_of(struct outline outline, enum origin origin)
{
	struct value value = { .origin = origin, .size = outline.size };

	if (outline.size && outline.number >= -MAX_ERRNO && outline.number <= 1)
		return with_number(value, outline.number, outline.size);
	if (outline.size)
		value.shape = outline.number > 0 ? LARGE : VERY_NEGATIVE;
	return value;
}

bool can_be(struct value value, struct outline outline)
{
	bool small = outline.number >= -MAX_ERRNO && outline.number <= 1;

	if (!outline.size || value.doubtful)
		return true;
	if (is_exact(value, outline.size))
		return clamp_to_outline(extend(value.number, outline.size)) == outline.number;
	if (value.origin == FROM_CONDITION && !value.shape && small)
		return !(value.number & outline.number);
	if (value.shape == RELATIVE)
		return !small || value.number || outline.size < 4;
	return value.shape == ANYTHING || value.shape == EXACT || !small || outline.size < 4;
}

void machine_start(struct machine *machine, const __u64 *arguments)
{
	memset(machine, 0, sizeof(*machine));
	machine->flags.reg = NR_REGISTERS;
	machine->registers[RSP] = (struct value){ .shape = RELATIVE, .size = 8, .base = STACK };

	for (int i = 0; i < MAX_ARGUMENTS; i++) {
		struct value *value = &machine->registers[argument_registers[i]];

		value->origin = FROM_ARGUMENT;
		if (arguments) {
			*value = value_of(outline_of(arguments[i], RETURNS_UNKNOWN), FROM_ARGUMENT);
			value->shape = value->shape ?: RELATIVE;
			value->size = value->size ?: 8;
		}
		value->base = i;
	}
}

static bool overlaps(int base, __s64 offset, int size, const struct cell *cell)
{
	return cell->size && cell->base == base && cell->offset < offset + size &&
	       offset < cell->offset + cell->size;
}

static void remove_cells(struct machine *machine, int base, __s64 offset, int size)
{
	int kept = 0;

	for (int i = 0; i < NR_CELLS && machine->cells[i].size; i++) {
		struct cell cell = machine->cells[i];

		machine->cells[i] = (struct cell){};
		if (!overlaps(base, offset, size, &cell))
			machine->cells[kept++] = cell;
	}
}

/* A struct that is cleared would fill all the cells, so its zeros give way. */
static void store(struct machine *machine, int base, __s64 offset, int size, struct value value)
{
	bool mere_number = value.origin == FROM_CONSTANT && !error_in_value(value);
	int at = 0;

	remove_cells(machine, base, offset, size);
	if (value.shape == ANYTHING && value.origin == FROM_DATA)
		return;
	/* Others can write to what is not on the stack. */
	if (base != STACK && !error_in_value(value) && value.origin != FROM_UNSEEN &&
	    !(value.origin == FROM_CONDITION && size >= 4))
		return;

	while (at < NR_CELLS && machine->cells[at].size)
		at++;
	for (int i = NR_CELLS - 1; at == NR_CELLS && !mere_number && i >= 0; i--) {
		if (machine->cells[i].value.origin == FROM_CONSTANT &&
		    !error_in_value(machine->cells[i].value))
			at = i;
	}
	if (at < NR_CELLS)
		machine->cells[at] = (struct cell){ value, offset, base, size };
}

static struct value narrowed(struct value value, int size)
{
	if (value.size <= size)
		return value;
	/* An argument's outline says as much of its low half. */
	if (value.shape == EXACT || (value.shape == RELATIVE && size == 4 && !value.number &&
				     value.base != STACK)) {
		value.size = size;
		return value;
	}
	return blurred(value);
}

struct value machine_load(const struct machine *machine, int base, __s64 offset, int size)
{
	for (const struct cell *cell = machine->cells; cell < machine->cells + NR_CELLS; cell++) {
		if (overlaps(base, offset, size, cell))
			return cell->offset == offset ? narrowed(cell->value, size) :
							(struct value){};
	}

	for (const struct loan *loan = machine->loans; loan < machine->loans + NR_LOANS; loan++) {
		struct value value = loan->value;

		value.number = offset - loan->offset;
		if (loan->base == base && value.number >= 0 && value.number < loan->size)
			return value;
	}
	return (struct value){};
}

static bool is_pointer(struct value value)
{
	return value.shape == RELATIVE && value.size == 8;
}

struct value machine_read(const struct machine *machine, const struct operand *operand)
{
	struct value value = machine->registers[operand->reg];

	switch (operand->type) {
	case REGISTER:
		return narrowed(value, operand->size);
	case HIGH_BYTE:
		return is_exact(value, 2) ? with_number(value, value.number >> 8, 1) :
					    blurred(value);
	case MEMORY:
		return is_pointer(value) ? machine_load(machine, value.base,
							value.number + operand->number,
							operand->size) : (struct value){};
	case IMMEDIATE:
		return with_number((struct value){ .origin = FROM_CONSTANT }, operand->number,
				   operand->size);
	default:
		return (struct value){};
	}
}

static void set_register(struct machine *machine, int reg, struct value value)
{
	machine->registers[reg] = value;
	if (machine->flags.reg == reg)
		machine->flags.reg = NR_REGISTERS;
}

static void write_operand(struct machine *machine, const struct operand *operand,
			  struct value value, __u64 address)
{
	struct value old = machine->registers[operand->reg];
	int size = operand->size;

	value = narrowed(value, size);
	if (value.shape == EXACT) {
		value.number = low_bytes(value.number, value.size);
		if (value.origin == FROM_CONSTANT)
			value.where = error_in_value(value) ? value.where ?: address : 0;
	}

	if (operand->type == MEMORY && is_pointer(old)) {
		store(machine, old.base, old.number + operand->number, size, value);
	} else if (operand->type == HIGH_BYTE) {
		set_register(machine, operand->reg, (struct value){});
	} else if (operand->type == REGISTER) {
		/* To write four bytes clears the rest, and to write fewer keeps it. */
		if (size == 4 && is_exact(value, 4))
			value.size = 8;
		else if (size < 4 && is_exact(value, size) && is_exact(old, 8))
			value = with_number(value, old.number - low_bytes(old.number, size) +
					    value.number, 8);
		set_register(machine, operand->reg, value);
	}
}

/* Which of two values says more of where a third, which is made of both, has come from. */
static struct value stronger(struct value a, struct value b)
{
	static const int ranks[] = {
		[FROM_CONSTANT] = 0, [FROM_CALLEE] = 1, [FROM_ARGUMENT] = 2, [FROM_DATA] = 2,
		[FROM_CONDITION] = 3, [FROM_UNSEEN] = 3, [FROM_CALLEE_WRITE] = 3,
		[FROM_UNSEEN_WRITE] = 3,
	};
	struct value value = ranks[b.origin] > ranks[a.origin] ? b : a;

	value.doubtful = a.doubtful | b.doubtful;
	return value;
}

static __s64 calculate(enum op op, __s64 a, __s64 b, int size)
{
	int bits = b & (size == 8 ? 63 : 31);

	switch (op) {
	case OP_ADD:		return (__u64)a + b;
	case OP_OR:		return a | b;
	case OP_SUB:		return (__u64)a - b;
	case OP_XOR:		return a ^ b;
	case OP_NEGATE:		return -(__u64)a;
	case OP_NOT:		return ~a;
	case OP_SHIFT_LEFT:	return (__u64)a << bits;
	case OP_SHIFT_RIGHT:	return low_bytes(a, size) >> bits;
	case OP_SHIFT_SIGNED:	return extend(a, size) >> bits;
	default:		return a & b;
	}
}

static struct value made_at(__u64 address)
{
	return (struct value){ .origin = FROM_CONDITION, .where = address };
}

static struct value combine(enum op op, struct value a, struct value b, int size, __u64 address)
{
	bool adds = op == OP_ADD || op == OP_SUB, masks = op == OP_AND || op == OP_TEST;
	__s64 absorbing = masks ? 0 : -1;
	struct value value = stronger(a, b);

	if (masks || op == OP_OR) {
		if (is_exact(b, size) && extend(b.number, size) == absorbing &&
		    (b.origin == FROM_CONSTANT || !is_exact(a, size)))
			return b;
		if (is_exact(a, size) && extend(a.number, size) == absorbing && !is_exact(b, size))
			return a;
	}
	if (is_exact(a, size) && b.shape == EXACT) {
		value = with_number(value, calculate(op, a.number, b.number, size), size);
		/* To follow a loop's counter would take a state for each turn. */
		return adds && !error_in_value(value) && extend(value.number, size) ?
		       blurred(value) : value;
	}
	if (adds && size == 8 && is_pointer(a) && is_exact(b, size) &&
	    (a.base == STACK || !a.number)) {
		a.number = calculate(op, a.number, b.number, size);
		return a;
	}
	if (masks) {
		value = value.origin == FROM_CONDITION ? blurred(value) : made_at(address);
		value.number = b.shape == EXACT ? (__u32)low_bytes(~b.number, size) : 0;
		return value;
	}
	return b.shape == EXACT || a.shape == EXACT || value.origin == FROM_CONDITION ?
	       blurred(a.shape == EXACT ? b : b.shape == EXACT ? a : value) : (struct value){};
}

static void set_flags(struct machine *machine, const struct instruction *insn, __u64 address,
		      struct value left, struct value right, bool only_result)
{
	bool in_register = insn->target.type == REGISTER;

	machine->flags = (struct flags){
		left, right, address, insn->target.size,
		in_register ? insn->target.reg : NR_REGISTERS, only_result,
	};
}

static unsigned int flags_of(__s64 left, __s64 right, int size)
{
	__s64 a = extend(left, size), b = extend(right, size), rest = extend((__u64)a - b, size);

	return (low_bytes(a, size) < low_bytes(b, size) ? FLAG_CARRY : 0) |
	       (rest ? 0 : FLAG_ZERO) | (rest < 0 ? FLAG_SIGN : 0) |
	       ((rest < 0) != (a < b) ? FLAG_OVERFLOW : 0);
}

/* A bit for each outcome that a value from @low to @high can have. */
static int outcomes_between(__s64 low, __s64 high, __s64 right, int size, int condition)
{
	const __s64 samples[] = { low, high, right > low && right < high ? right : low };
	int outcomes = 0;

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		outcomes |= 1 << condition_holds(condition, flags_of(samples[i], right, size));
	return outcomes;
}

int machine_condition(const struct machine *machine, int condition)
{
	const struct flags *flags = &machine->flags;
	int size = flags->size, kind = condition & ~1, outcomes = 0;
	struct value left = flags->left;
	__s64 right, most;

	if (!size || !is_exact(flags->right, size) || kind == IF_PARITY ||
	    (flags->only_result && kind != IF_EQUAL && kind != IF_SIGN))
		return -1;

	right = extend(flags->right.number, size);
	if (is_exact(left, size))
		return condition_holds(condition, flags_of(left.number, right, size));
	if (left.size != size || (right && (kind == IF_SIGN || kind == IF_OVERFLOW)))
		return -1;

	most = low_bytes(-1, size) / 2;
	if (left.shape == LARGE || (left.shape == RELATIVE && !left.number))
		outcomes |= outcomes_between(2, most, right, size, condition);
	if (left.shape == VERY_NEGATIVE || (left.shape == RELATIVE && !left.number))
		outcomes |= outcomes_between(-most - 1, -MAX_ERRNO - 1, right, size, condition);
	return outcomes == 1 || outcomes == 2 ? outcomes - 1 : -1;
}

struct value machine_tested(const struct machine *machine)
{
	return stronger(machine->flags.left, machine->flags.right);
}

bool is_same_origin(struct value a, struct value b)
{
	if (a.origin != b.origin || a.origin == FROM_DATA)
		return false;
	return a.where == b.where && a.stretch == b.stretch && a.base == b.base;
}

#define NR_VALUES	(NR_REGISTERS + NR_CELLS)

/* The registers, and then the cells. */
static struct value *nth_value(const struct machine *machine, int n)
{
	return (struct value *)(n < NR_REGISTERS ? &machine->registers[n] :
						   &machine->cells[n - NR_REGISTERS].value);
}

bool machine_has(const struct machine *machine, struct value wanted)
{
	for (int i = 0; i < NR_VALUES; i++) {
		struct value *value = nth_value(machine, i);

		if (is_same_origin(*value, wanted))
			return true;
	}
	for (int i = 0; i < NR_LOANS; i++) {
		if (is_same_origin(machine->loans[i].value, wanted))
			return true;
	}
	return false;
}

void machine_assume(struct machine *machine, int condition, bool holds)
{
	struct flags *flags = &machine->flags;
	struct value left = flags->left, learnt;
	__s64 number = flags->size ? extend(flags->right.number, flags->size) : 1;

	if (condition != (holds ? IF_EQUAL : IF_NOT_EQUAL) || left.shape != ANYTHING ||
	    !is_exact(flags->right, flags->size) || number > 0 || number < -MAX_ERRNO)
		return;

	/* The code has not chosen this number, so a later test of it is one of data. */
	learnt = with_number(left.origin == FROM_UNSEEN ? left : (struct value){},
			     low_bytes(number, flags->size), flags->size);
	if (left.origin == FROM_UNSEEN) {
		for (int i = 0; i < NR_VALUES; i++) {
			struct value *value = nth_value(machine, i);

			if (!memcmp(value, &left, sizeof(left)))
				*value = learnt;
		}
	} else if (flags->reg < NR_REGISTERS && flags->size >= 4 && !(number && is_write(left))) {
		machine->registers[flags->reg] = learnt;
	}
	flags->left = learnt;
}

void machine_forget_tested(struct machine *machine)
{
	struct value tested = machine_tested(machine);
	int reg = machine->flags.reg;

	for (int i = 0; i < NR_VALUES; i++) {
		struct value *value = nth_value(machine, i);

		if (is_same_origin(*value, tested) && tested.origin != FROM_CONSTANT &&
		    value->shape != RELATIVE)
			*value = blurred(*value);
	}
	if (reg < NR_REGISTERS && reg != RSP)
		machine->registers[reg] = blurred(machine->registers[reg]);
	machine->flags.left = blurred(machine->flags.left);
}

void machine_forget_origins(struct machine *machine, struct value kept)
{
	for (int i = NR_CELLS - 1; i >= 0; i--) {
		struct cell cell = machine->cells[i];

		if (cell.size && !cell.value.shape && !is_same_origin(cell.value, kept))
			remove_cells(machine, cell.base, cell.offset, cell.size);
	}
	for (int i = 0; i < NR_VALUES; i++) {
		struct value *value = nth_value(machine, i);

		if (!value->shape && !is_same_origin(*value, kept))
			*value = (struct value){};
	}
	if (!machine->flags.left.shape && !is_same_origin(machine->flags.left, kept))
		machine->flags.left = (struct value){};
	if (!machine->flags.right.shape)
		machine->flags.right = (struct value){};
	memset(machine->loans, 0, sizeof(machine->loans));
}

void machine_forget_counts(struct machine *machine)
{
	for (int i = 0; i < NR_VALUES; i++) {
		struct value *value = nth_value(machine, i);

		if (value->shape == EXACT && !error_in_value(*value))
			*value = (struct value){};
	}
}

static struct value constant(__s64 number)
{
	return with_number((struct value){ .origin = FROM_CONSTANT }, number, 8);
}

/* 1 if @condition holds, and otherwise 0. */
static struct value outcome_of(const struct machine *machine, int condition, __u64 address)
{
	int outcome = machine_condition(machine, condition);
	struct value tested = machine_tested(machine);

	if (outcome < 0)
		return made_at(machine->flags.size ? machine->flags.where : address);

	/* What an argument has settled is a condition all the same. */
	if (tested.shape != EXACT ||
	    (tested.origin != FROM_CALLEE && tested.origin != FROM_CONSTANT))
		tested = made_at(machine->flags.where);
	return with_number(tested, outcome, 8);
}

static void step_arithmetic(struct machine *machine, const struct instruction *insn, __u64 address)
{
	struct value a = machine_read(machine, &insn->target), result;
	struct value b = machine_read(machine, &insn->source);
	bool twice = !memcmp(&insn->target, &insn->source, sizeof(insn->target));
	int size = insn->target.size;
	enum op op = insn->op;

	if (op == OP_COMPARE || (op == OP_TEST && twice))
		return set_flags(machine, insn, address, a, op == OP_TEST ? constant(0) : b, false);

	if (twice && (op == OP_XOR || op == OP_SUB || op == OP_SBB)) {
		a = constant(0);
		b = a;
	}
	result = combine(op == OP_ADC ? OP_ADD : op == OP_SBB ? OP_SUB : op, a, b, size, address);
	if (op == OP_ADC || op == OP_SBB)
		result = combine(op == OP_ADC ? OP_ADD : OP_SUB, result,
				 outcome_of(machine, IF_BELOW, address), size, address);

	if (op != OP_TEST)
		write_operand(machine, &insn->target, result, address);
	if (op == OP_NOT)
		return;

	if (op == OP_SUB)
		set_flags(machine, insn, address, a, b, false);
	else
		set_flags(machine, insn, address, narrowed(result, size), constant(0),
			  op != OP_AND && op != OP_TEST && op != OP_OR && op != OP_XOR);
	if (op == OP_SUB || op == OP_TEST)
		machine->flags.reg = NR_REGISTERS;
}

static struct value widened(struct value value, int from, int to, bool with_sign)
{
	if (from >= to || value.shape == ANYTHING)
		return value;
	if (is_exact(value, from))
		return with_number(value, with_sign ? extend(value.number, from) :
						      (__s64)low_bytes(value.number, from), to);
	if (value.size != from || value.shape == EXACT || value.shape == RELATIVE ||
	    (!with_sign && value.shape != LARGE))
		return blurred(value);

	value.size = to;
	return value;
}

static void move_stack_pointer(struct machine *machine, int by)
{
	if (is_pointer(machine->registers[RSP]))
		machine->registers[RSP].number += by;
}

void machine_step(struct machine *machine, const struct instruction *insn, __u64 address,
		  bool holds)
{
	static const struct operand top = { MEMORY, 8, RSP, 0 }, rbp = { REGISTER, 8, RBP, 0 };
	const struct operand *target = &insn->target, *source = &insn->source;
	struct value value = machine_read(machine, source);

	switch (insn->op) {
	case OP_ADD ... OP_SHIFT_SIGNED:
		return step_arithmetic(machine, insn, address);
	case OP_MOVE_IF:
		value = holds ? value : machine_read(machine, target);
		break;
	case OP_MOVE: case OP_MOVE_SIGNED:
		value = widened(value, source->size, target->size, insn->op == OP_MOVE_SIGNED);
		break;
	case OP_ADDRESS:
		value = source->type != MEMORY ? (struct value){} :
			combine(OP_ADD, narrowed(machine->registers[source->reg], target->size),
				constant(source->number), target->size, address);
		break;
	case OP_SET_IF:
		value = outcome_of(machine, insn->condition, address);
		break;
	case OP_PUSH:
		move_stack_pointer(machine, -8);
		target = &top;
		break;
	case OP_LEAVE:
		machine->registers[RSP] = machine->registers[RBP];
		target = &rbp;
		fallthrough;
	case OP_POP:
		value = machine_read(machine, &top);
		write_operand(machine, &top, (struct value){}, address);
		move_stack_pointer(machine, 8);
		break;
	case OP_OTHER:
		write_operand(machine, target, (struct value){}, address);
		for (int reg = 0; reg < NR_REGISTERS; reg++) {
			if (insn->clobbers >> reg & 1)
				machine->registers[reg] = (struct value){};
		}
		machine->flags = (struct flags){ .reg = NR_REGISTERS };
		return;
	default:
		return;
	}
	write_operand(machine, target, value, address);
}

/* A local ends where the next begins, as far as can be told. */
static int size_of_loan(const struct machine *machine, struct value pointer,
			const struct locals *locals)
{
	__s64 size = MAX_LOAN;

	for (int i = 0; pointer.base == STACK && i < locals->count; i++) {
		struct value base = machine->registers[locals->at[i].reg];
		__s64 distance = base.number + locals->at[i].number - pointer.number;

		if (is_pointer(base) && base.base == STACK && distance > 0 && distance < size)
			size = distance;
	}
	return size;
}

static void lend(struct machine *machine, struct value pointer, struct value written,
		 const struct locals *locals)
{
	struct loan loan = { written, pointer.number, pointer.base,
			     size_of_loan(machine, pointer, locals) };
	int old = 0;

	while (old < NR_LOANS - 1 && (machine->loans[old].base != loan.base ||
				      machine->loans[old].offset != loan.offset))
		old++;
	memmove(machine->loans + 1, machine->loans, old * sizeof(loan));
	machine->loans[0] = loan;

	remove_cells(machine, loan.base, loan.offset, loan.size);
	if (pointer.base == STACK && pointer.number < machine->lowest_lent)
		machine->lowest_lent = pointer.number;
}

void machine_call(struct machine *machine, struct value result, const struct locals *locals)
{
	struct value written = { .where = result.where, .stretch = result.stretch };

	written.origin = result.origin == FROM_CALLEE ? FROM_CALLEE_WRITE : FROM_UNSEEN_WRITE;
	for (int i = MAX_ARGUMENTS - 1; i >= 0; i--) {
		written.base = i;
		if (is_pointer(machine->registers[argument_registers[i]]))
			lend(machine, machine->registers[argument_registers[i]], written, locals);
	}

	for (struct cell *cell = machine->cells; cell < machine->cells + NR_CELLS; cell++) {
		if (cell->size && cell->value.shape == EXACT &&
		    (cell->base != STACK || (machine->lowest_lent &&
					     cell->offset >= machine->lowest_lent)))
			cell->value.doubtful = true;
	}

	for (int i = 0; i < MAX_ARGUMENTS; i++)
		machine->registers[argument_registers[i]] = (struct value){};
	machine->registers[R10] = (struct value){};
	machine->registers[R11] = (struct value){};
	machine->registers[RAX] = result;
	machine->flags = (struct flags){ .reg = NR_REGISTERS };
}
