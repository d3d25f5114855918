/* ledger.c: joins a match's rewards to a journal, through a forge with the scene's recipes. */
#include "tools/commands/ledger.h"

ash_status ledger_open(ledger *self, ash_world *world, const char *path, ash_error *err) {
    if (!path) {
        return ASH_OK;
    }

    const ash_source recipes = ash_scene_recipes(world);
    if (!recipes.data) {
        return ash_fail(err, ASH_INVALID,
                        "--ledger needs a scene that has an asset of the kind \"recipes\"");
    }

    self->journal = ash_journal_open(&(ash_journal_desc){.path = path}, err);
    if (self->journal) {
        self->forge =
            ash_forge_create(&(ash_forge_desc){recipes, ash_journal_ledger(self->journal)}, err);
    }
    return self->forge ? ash_rewards_install(world, &(ash_rewards_desc){.forge = self->forge}, err)
                       : err->status;
}

ash_status ledger_close(ledger *self, ash_world *world, ash_error *err) {
    ash_status status = ASH_OK;
    if (self->forge) {
        status = ash_rewards_settle(world, err);
        (void)ash_rewards_install(world, &(ash_rewards_desc){0}, NULL);
    }

    ash_forge_destroy(self->forge);
    ash_journal_close(self->journal);
    *self = (ledger){0};
    return status;
}
