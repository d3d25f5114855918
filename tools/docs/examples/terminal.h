/* terminal.h: the keyboard, and a view from above in which the player's tank faces up. */
#pragma once
#include "bot.h"

#include <termios.h>
#include <unistd.h>

static struct termios terminal_as_found;

static void restore_terminal(void) {
    tcsetattr(STDIN_FILENO, TCSANOW, &terminal_as_found);
}

/* Makes `read` return each key as it is pressed, Ctrl-C included, and never wait. */
static void take_terminal(void) {
    const bool is_terminal = tcgetattr(STDIN_FILENO, &terminal_as_found) == 0;
    CHECK(is_terminal);
    CHECK(atexit(restore_terminal) == 0);

    struct termios raw = terminal_as_found;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
    raw.c_cc[VMIN] = 0;
    raw.c_cc[VTIME] = 0;
    CHECK(tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0);
    printf("\033[2J");
}

static struct {
    ash_controls controls;
    bool firing, quitting;
} keys;

/* A terminal does not say when a key is released, so each key holds until the next. */
static void read_keys(void) {
    for (char key; read(STDIN_FILENO, &key, 1) == 1;) {
        if (key == 'w' || key == 'x') {
            keys.controls = (ash_controls){.throttle = key == 'w' ? 0.6F : -0.6F};
        } else if (key == 'a' || key == 'd') {
            keys.controls.steer = key == 'a' ? 0.7F : -0.7F;
            keys.controls.brake = 0;
        } else if (key == 's') {
            keys.controls = (ash_controls){.brake = 1};
        } else if (key == ' ') {
            keys.firing = !keys.firing;
        } else if (key == 'q' || key == '\003') {
            keys.quitting = true;
        }
    }
}

static Command ask_keys(ash_world *world, uint32_t player) {
    Command command = {.controls = keys.controls};
    if (keys.firing) {
        command.aim = aim_at_enemy(world, player);
    }
    return command;
}

static char symbol_at(ash_world *world, uint32_t player, ash_vec3 ground) {
    const ash_ray down = {.from = {ground.x, ground.y, 10}, .to = ground};
    ash_hit hit;

    if (ash_cast_ray(world, &down, &(ash_hit_filter){.seen_by = player}, &hit)) {
        const uint32_t owner = ash_owner_of(world, hit.entity);
        return (char)(owner == player ? '@' : owner ? '#' : '%');
    }
    if (ash_vec3_length(ground) < HILL_RADIUS) {
        return ':';
    }
    const bool is_marker =
        fabsf(remainderf(ground.x, 4)) < 0.5F && fabsf(remainderf(ground.y, 4)) < 0.25F;
    return (char)(is_marker ? '.' : ' ');
}

static void draw(ash_world *world, const ash_client *client, uint32_t player) {
    const ash_entity tank = tank_of(world, player);
    ash_transform eye;
    if (!ash_client_sample(client, tank, ASH_ID(ash_transform), &eye)) {
        return;
    }
    eye.position.z = 0;
    eye.rotation = ash_quat_yaw(ash_quat_heading(eye.rotation));

    const ash_vec3 hill = ash_transform_to_local(&eye, ash_vec3_make(0, 0, 0));
    const int bearing = (23 - (int)lroundf(ash_atan2(hill.y, hill.x) * 6 / ASH_PI)) % 12 + 1;
    printf("\033[Hscore %d, health %d, %s, hill %.0f m away at %d o'clock\033[K\n",
           ash_get(world, tank, Score)->points, ash_get(world, tank, ash_health)->current,
           keys.firing ? "firing" : "holding fire", ash_vec3_length(hill), bearing);

    /* A character is twice as tall as it is wide: here a metre by half a metre. */
    for (int ahead = 16; ahead > -5; ahead--) {
        for (int left = 38; left > -39; left--) {
            const ash_vec3 offset = {(float)ahead, (float)left / 2, 0};
            putchar(symbol_at(world, player, ash_transform_to_world(&eye, offset)));
        }
        putchar('\n');
    }
    printf("w forward, x back, a left, d right, s stop, space fire, q quit\n");
}
