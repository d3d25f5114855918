/* ledger.c: joins a match's rewards to a journal, through a forge with the scene's recipes. */
#include "tools/commands/ledger.h"

static bool find_account(void *user, const ash_reward *reward, uint64_t *account) {
    const ledger *self = user;

    for (uint32_t i = self->accounts.count; i-- > 0;) {
        if (self->accounts.items[i].player == reward->player) {
            *account = self->accounts.items[i].client_id;
            return true;
        }
    }
    return false;
}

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

    const ash_rewards_desc desc = {self->forge, self->goes_by_id ? find_account : NULL, self};
    return self->forge ? ash_rewards_install(world, &desc, err) : err->status;
}

ash_status ledger_close(ledger *self, ash_world *world, ash_error *err) {
    ash_status status = ASH_OK;
    if (self->forge) {
        status = ash_rewards_settle(world, err);
        (void)ash_rewards_install(world, &(ash_rewards_desc){0}, NULL);
    }

    ash_forge_destroy(self->forge);
    ash_journal_close(self->journal);
    ash_list_release(NULL, &self->accounts);
    *self = (ledger){0};
    return status;
}
