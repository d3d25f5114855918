/* units_values.c: the units for variables, maths, comparisons and random numbers. They use only
 * operations that IEEE 754 defines exactly, so every platform gets the same bits. */
#include "sim/rules/graph/units.h"

/* ---- Variables ---- */

static ash_graph_value *variable_of(ash_unit_call *call) {
    ash__runner *runner = ash__runner_of(call);
    return ash__runner_variable(runner, runner->node->variable);
}

static ash_unit_result get_variable(ash_unit_call *call) {
    call->out[0] = *variable_of(call);
    return ASH_UNIT_DONE;
}

static ash_unit_result set_variable(ash_unit_call *call) {
    *variable_of(call) = call->in[1];
    return ASH_UNIT_DONE;
}

/* ---- Numbers ---- */

static ash_unit_result give_number(ash_unit_call *call, double number) {
    call->out[0].number = number;
    return ASH_UNIT_DONE;
}

/* Defines the function of a unit that gives a formula of its two inputs, a and b. */
#define ARITHMETIC(name, formula)                                                                  \
    static ash_unit_result name(ash_unit_call *call) {                                             \
        const double a = call->in[0].number;                                                       \
        const double b = call->in[1].number;                                                       \
        return give_number(call, formula);                                                         \
    }

ARITHMETIC(add, a + b)
ARITHMETIC(subtract, a - b)
ARITHMETIC(multiply, (a * b))
ARITHMETIC(divide, b == 0 ? 0 : a / b)
ARITHMETIC(modulo, b == 0 ? 0 : a - b * floor(a / b))
ARITHMETIC(minimum, ASH_MIN(a, b))
ARITHMETIC(maximum, ASH_MAX(a, b))

static const char *const functions[] = {"abs", "floor", "round", "sqrt", "sin", "cos", NULL};

static ash_unit_result apply_function(ash_unit_call *call) {
    const double x = call->in[1].number;

    /* Whole turns go while it is still a double, since a float would lose a large angle. */
    const float angle = (float)(x - 360 * floor(x / 360)) * (ASH_PI / 180);
    const double results[] = {fabs(x),        floor(x),      floor(x + 0.5), x > 0 ? sqrt(x) : 0,
                              ash_sin(angle), ash_cos(angle)};

    return give_number(call, results[ash__unit_u32(call->in[0].number)]);
}

static ash_unit_result select_number(ash_unit_call *call) {
    return give_number(call, call->in[call->in[0].truth ? 1 : 2].number);
}

static ash_unit_result current_tick(ash_unit_call *call) {
    return give_number(call, (double)ash_tick(call->world));
}

static ash_unit_result random_number(ash_unit_call *call) {
    const double low = call->in[0].number;
    const double high = call->in[1].number;

    if (call->in[2].truth) {
        const double first = -floor(-low);
        return give_number(
            call, first + ash_rng_below(call->rng, ash__unit_u32(floor(high) - first + 1)));
    }

    /* The top 53 bits, which a double holds exactly. */
    const double fraction = (double)(ash_rng_next(call->rng) >> 11) * 0x1p-53;
    return give_number(call, low + (high - low) * fraction);
}

/* ---- Truth ---- */

static ash_unit_result give_truth(ash_unit_call *call, bool truth) {
    call->out[0].truth = truth;
    return ASH_UNIT_DONE;
}

static const char *const relations[] = {"<", "<=", "==", "!=", ">=", ">", NULL};

static ash_unit_result compare(ash_unit_call *call) {
    const double a = call->in[0].number;
    const double b = call->in[2].number;
    const bool results[] = {(a < b), (a <= b), (a == b), (a != b), (a >= b), (a > b)};

    return give_truth(call, results[ash__unit_u32(call->in[1].number)]);
}

static bool are_equal(ash_port_type type, const ash_graph_value *a, const ash_graph_value *b) {
    switch (type) {
    case ASH_PORT_NUMBER:
        return a->number == b->number;
    case ASH_PORT_BOOL:
        return a->truth == b->truth;
    case ASH_PORT_TEXT:
        return strcmp(a->text, b->text) == 0;
    case ASH_PORT_VECTOR:
        return a->vector.x == b->vector.x && a->vector.y == b->vector.y &&
               a->vector.z == b->vector.z;
    case ASH_PORT_ENTITY:
        return a->entity.bits == b->entity.bits;
    case ASH_PORT_ASSET:
        return a->asset.bits == b->asset.bits;
    default:
        return a->group.bits == b->group.bits;
    }
}

static ash_unit_result equals(ash_unit_call *call) {
    const ash__runner *runner = ash__runner_of(call);
    const ash_port_type type = runner->program->slots.items[runner->node->first_input].type;
    return give_truth(call, are_equal(type, &call->in[0], &call->in[1]));
}

static ash_unit_result both(ash_unit_call *call) {
    return give_truth(call, call->in[0].truth && call->in[1].truth);
}

static ash_unit_result either(ash_unit_call *call) {
    return give_truth(call, call->in[0].truth || call->in[1].truth);
}

static ash_unit_result negate(ash_unit_call *call) {
    return give_truth(call, !call->in[0].truth);
}

/* ---- Vectors ---- */

static ash_unit_result make_vector(ash_unit_call *call) {
    call->out[0].vector = ash_vec3_make((float)call->in[0].number, (float)call->in[1].number,
                                        (float)call->in[2].number);
    return ASH_UNIT_DONE;
}

static ash_unit_result split_vector(ash_unit_call *call) {
    call->out[0].number = call->in[0].vector.x;
    call->out[1].number = call->in[0].vector.y;
    call->out[2].number = call->in[0].vector.z;
    return ASH_UNIT_DONE;
}

static ash_unit_result add_vectors(ash_unit_call *call) {
    const ash_vec3 step = ash_vec3_scale(call->in[1].vector, (float)call->in[2].number);
    call->out[0].vector = ash_vec3_add(call->in[0].vector, step);
    return ASH_UNIT_DONE;
}

static ash_unit_result distance(ash_unit_call *call) {
    return give_number(call, ash_vec3_distance(call->in[0].vector, call->in[1].vector));
}

/* clang-format off */
#define BINARY(name, category, text, function, type)                                               \
    {name, category, text, .kind = ASH_UNIT_VALUE, .run = function,                                \
     .inputs = {{"a", type, .doc = "The first."}, {"b", type, .doc = "The second."}},              \
     .outputs = {{"value", type, .doc = "The result."}}}

const ash_unit ash__value_units[] = {
    {"get_variable", "variables", "Reads a variable.",
     .kind = ASH_UNIT_VALUE, .run = get_variable,
     .inputs = {{"variable", ASH_PORT_VARIABLE, .doc = "Its name."}},
     .outputs = {{"value", ASH_PORT_ANY, .doc = "What it holds now."}}},

    {"set_variable", "variables", "Writes a variable.",
     .run = set_variable,
     .inputs = {{"variable", ASH_PORT_VARIABLE, .doc = "Its name."},
                {"value", ASH_PORT_ANY, .doc = "What it is to hold."}}},

    BINARY("add", "maths", "Returns a + b.", add, ASH_PORT_NUMBER),
    BINARY("subtract", "maths", "Returns a - b.", subtract, ASH_PORT_NUMBER),
    BINARY("multiply", "maths", "Returns a times b.", multiply, ASH_PORT_NUMBER),
    BINARY("divide", "maths", "Returns a / b, or 0 when b is 0.", divide, ASH_PORT_NUMBER),
    BINARY("modulo", "maths", "Returns the remainder of a / b, with b's sign, or 0 when b is 0.",
           modulo, ASH_PORT_NUMBER),
    BINARY("min", "maths", "Returns the smaller of a and b.", minimum, ASH_PORT_NUMBER),
    BINARY("max", "maths", "Returns the larger of a and b.", maximum, ASH_PORT_NUMBER),

    {"function", "maths", "Applies a function of one number.",
     .kind = ASH_UNIT_VALUE, .run = apply_function,
     .inputs = {{"function", ASH_PORT_CHOICE, "The root of a negative is 0.", NULL,
                 .choices = functions},
                {"x", ASH_PORT_NUMBER, .doc = "An angle is in degrees."}},
     .outputs = {{"value", ASH_PORT_NUMBER, .doc = "The result."}}},

    {"select", "maths", "Returns one of two numbers, by a condition.",
     .kind = ASH_UNIT_VALUE, .run = select_number,
     .inputs = {{"condition", ASH_PORT_BOOL, .doc = "What to choose by."},
                {"true", ASH_PORT_NUMBER, .doc = "If it holds."},
                {"false", ASH_PORT_NUMBER, .doc = "If not."}},
     .outputs = {{"value", ASH_PORT_NUMBER, .doc = "The one chosen."}}},

    {"tick", "maths", "Returns the number of the tick that is running.",
     .kind = ASH_UNIT_VALUE, .run = current_tick,
     .outputs = {{"value", ASH_PORT_NUMBER, .doc = "From 0."}}},

    {"random", "maths", "Returns a new random number for each action that reads it.",
     .kind = ASH_UNIT_VALUE, .run = random_number,
     .inputs = {{"min", ASH_PORT_NUMBER, "The least.", .initial = "0"},
                {"max", ASH_PORT_NUMBER, "The most.", .initial = "1"},
                {"whole", ASH_PORT_BOOL, "Whole numbers only, both ends included.",
                 .initial = "false"}},
     .outputs = {{"value", ASH_PORT_NUMBER, .doc = "The draw."}}},

    {"compare", "logic", "Compares two numbers.",
     .kind = ASH_UNIT_VALUE, .run = compare,
     .inputs = {{"a", ASH_PORT_NUMBER, .doc = "The first."},
                {"is", ASH_PORT_CHOICE, "The relation.", "\"==\"", .choices = relations},
                {"b", ASH_PORT_NUMBER, .doc = "The second."}},
     .outputs = {{"value", ASH_PORT_BOOL, .doc = "Whether it holds."}}},

    {"equals", "logic", "Compares two values of any one type.",
     .kind = ASH_UNIT_VALUE, .run = equals,
     .inputs = {{"a", ASH_PORT_ANY, .doc = "The first."},
                {"b", ASH_PORT_ANY, .doc = "The second."}},
     .outputs = {{"value", ASH_PORT_BOOL, .doc = "Whether they are the same."}}},

    BINARY("and", "logic", "True when both a and b are true.", both, ASH_PORT_BOOL),
    BINARY("or", "logic", "True when a or b is true.", either, ASH_PORT_BOOL),

    {"not", "logic", "True when its input is false.",
     .kind = ASH_UNIT_VALUE, .run = negate,
     .inputs = {{"a", ASH_PORT_BOOL, .doc = "True or false."}},
     .outputs = {{"value", ASH_PORT_BOOL, .doc = "False or true."}}},

    {"vector", "vectors", "Makes a vector of three numbers.",
     .kind = ASH_UNIT_VALUE, .run = make_vector,
     .inputs = {{"x", ASH_PORT_NUMBER, "East.", .initial = "0"},
                {"y", ASH_PORT_NUMBER, "North.", .initial = "0"},
                {"z", ASH_PORT_NUMBER, "Up.", .initial = "0"}},
     .outputs = {{"value", ASH_PORT_VECTOR, .doc = "The vector."}}},

    {"split_vector", "vectors", "Returns a vector's three numbers.",
     .kind = ASH_UNIT_VALUE, .run = split_vector,
     .inputs = {{"vector", ASH_PORT_VECTOR, .doc = "The vector."}},
     .outputs = {{"x", ASH_PORT_NUMBER, .doc = "East."}, {"y", ASH_PORT_NUMBER, .doc = "North."},
                 {"z", ASH_PORT_NUMBER, .doc = "Up."}}},

    {"add_vectors", "vectors", "Returns a + b times a factor.",
     .kind = ASH_UNIT_VALUE, .run = add_vectors,
     .inputs = {{"a", ASH_PORT_VECTOR, "The first.", .initial = "[0, 0, 0]"},
                {"b", ASH_PORT_VECTOR, .doc = "The second."},
                {"factor", ASH_PORT_NUMBER, "-1 subtracts.", .initial = "1"}},
     .outputs = {{"value", ASH_PORT_VECTOR, .doc = "The result."}}},

    {"distance", "vectors", "Returns the distance between two points.",
     .kind = ASH_UNIT_VALUE, .run = distance,
     .inputs = {{"a", ASH_PORT_VECTOR, .doc = "The first."},
                {"b", ASH_PORT_VECTOR, .doc = "The second."}},
     .outputs = {{"value", ASH_PORT_NUMBER, .doc = "In a straight line."}}},

    {0},
};
/* clang-format on */
