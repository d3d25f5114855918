/* journal.c: a ledger in one file. A store appends a record and syncs it, and an account's last
 * record counts. Memory holds those, and the file is compacted from them once it is mostly old
 * ones.
 *
 *     file    "ASHJ"  u32 version  record...
 *     record  u64 account  u32 size  u32 check of those  data  u64 checksum of all those  u8 0xff
 *
 * The size has a check of its own so that a damaged one cannot pass for a record cut short. The
 * last byte is never zero, so a tail of zeros, which a power cut can leave, is a cut too.
 *
 * Compacting is done in place, since a rename would leave the lock behind, and cannot replace a
 * mount point. A spare copy goes first, as a last record that can be found from the file's end:
 *
 *     spare   a record of account 0 whose last byte is 0xa5. Its data is a whole file, and then
 *             the u64 offset at which the record starts
 *
 * That file is then written over the start, and the rest is cut off. While a whole spare is there,
 * nothing before it is read.
 */
#include "ecs/arena.h"
#include "sim/base/file_private.h"
#include "sim/rules/forge/wire.h"

enum {
    VERSION = 1,
    MAGIC_SIZE = 4,
    CHECKED_SIZE = 12,
    HEAD_SIZE = 16,
    TAIL_SIZE = 9,
    END_MARK = 0xff,
    SPARE_MARK = 0xa5,
    MAX_RECORD = 1 << 24,
    MAX_LIVE_BYTES = 1 << 28, /* So the file and its spare stay under the 1 GiB that is read. */
    SLACK_BYTES = 1 << 16     /* Old records that are never worth compacting. */
};

static const unsigned char file_header[8] = {'A', 'S', 'H', 'J', VERSION};

/* ---- Records ---- */

/* The checksums are taken of bytes already written, which are not there after a failure. */
static void put_record(ash_bytes *bytes, uint64_t account, const void *data, size_t size,
                       uint8_t mark) {
    const size_t start = bytes->size;

    ash__put_u64(bytes, account);
    ash__put_u32(bytes, (uint32_t)size);
    if (!bytes->failed) {
        ash__put_u32(bytes, (uint32_t)ash__hash_bytes(0, bytes->data + start, CHECKED_SIZE));
    }

    ash__put(bytes, data, size);
    if (!bytes->failed) {
        ash__put_u64(bytes, ash__hash_bytes(0, bytes->data + start, bytes->size - start));
    }
    ash__put_u8(bytes, mark);
}

static ash_status damaged(const char *name, size_t offset, ash_error *err) {
    return ash_fail(err, ASH_BAD_DATA,
                    "%.200s: the record at offset %lu is damaged; restore the file from a backup, "
                    "or cut it there to keep what came before",
                    name, (unsigned long)offset);
}

/* Only as many bytes as there are: a crash while the file was being made leaves part of a header.
 */
static ash_status check_header(const unsigned char *data, size_t size, const char *name,
                               ash_error *err) {
    if (size > 0 && memcmp(data, file_header, ASH_MIN(size, MAGIC_SIZE)) != 0) {
        return ash_fail(err, ASH_BAD_DATA, "%.200s: not a journal: it does not start with ASHJ",
                        name);
    }
    if (size > 0 && memcmp(data, file_header, ASH_MIN(size, sizeof file_header)) != 0) {
        return ash_fail(err, ASH_BAD_DATA,
                        "%.200s: offset 4: the journal's version is not %d, which this build reads",
                        name, VERSION);
    }
    return ASH_OK;
}

/* Gives the file in the spare that ends these bytes, or no data. */
static ash__reader find_spare(const unsigned char *data, size_t size) {
    const size_t least = HEAD_SIZE + sizeof(uint64_t) + TAIL_SIZE;
    if (size < least || data[size - 1] != SPARE_MARK) {
        return (ash__reader){0};
    }

    ash__reader tail = {.data = data, .size = size, .at = size - TAIL_SIZE - sizeof(uint64_t)};
    const uint64_t start = ash__take_u64(&tail);
    if (start > size - least ||
        ash__take_u64(&tail) !=
            ash__hash_bytes(0, data + start, size - TAIL_SIZE - (size_t)start)) {
        return (ash__reader){0};
    }
    return (ash__reader){.data = data + start + HEAD_SIZE, .size = size - least - (size_t)start};
}

/* ---- The accounts in memory ---- */

typedef struct record {
    struct record *next; /* In the order that accounts first came. */
    uint64_t account;
    unsigned char *data;
    size_t size;
} record;

/* An arena, which owns the records. */
struct ash_journal {
    ash_allocator allocator;
    char *path;
    ash_file *file;
    size_t file_bytes; /* Up to the end of the last whole record, or of the spare. */
    size_t live_bytes; /* What compacting would leave. */
    bool is_torn;      /* A write that did not finish may have left bytes after those. */
    bool has_spare;    /* Compacting did not finish, so the file's start may hold anything. */

    record zero; /* Account 0, which the map has no key for, heads the list. */
    record *last;
    ash__map records;
};

/* An empty record stands for no account, and compacting leaves it out. */
static size_t bytes_on_file(size_t size) {
    return size ? HEAD_SIZE + size + TAIL_SIZE : 0;
}

static record *find_record(ash_journal *journal, uint64_t account) {
    return account ? ash__map_get(&journal->records, account) : &journal->zero;
}

/* A new record is empty, which is the same as none. Returns NULL when out of memory. */
static record *ensure_record(ash_journal *journal, uint64_t account) {
    record *found = find_record(journal, account);
    if (found) {
        return found;
    }

    record *added = ash_obtain(&journal->allocator, 1, sizeof *added);
    if (!added || !ash__map_put(&journal->allocator, &journal->records, account, added)) {
        ash_release(&journal->allocator, added, 1, sizeof *added);
        return NULL;
    }

    added->account = account;
    journal->last->next = added;
    journal->last = added;
    return added;
}

typedef ash_status (*record_writer)(ash_journal *journal, uint64_t account, const void *data,
                                    size_t size, ash_error *err);

/* Copies the data into memory, once `before`, if there is one, has succeeded: nothing can fail
 * after that, so memory never disagrees with a write that was acknowledged. */
static ash_status replace_record(ash_journal *journal, uint64_t account, const void *data,
                                 size_t size, record_writer before, ash_error *err) {
    record *target = ensure_record(journal, account);
    unsigned char *copy = target && size ? ash_obtain(&journal->allocator, size, 1) : NULL;
    if (!target || (size && !copy)) {
        return ash_no_memory(err);
    }

    const ash_status status = before ? before(journal, account, data, size, err) : ASH_OK;
    if (status != ASH_OK) {
        ash_release(&journal->allocator, copy, size, 1);
        return status;
    }

    if (copy) {
        memcpy(copy, data, size);
    }
    journal->live_bytes += bytes_on_file(size) - bytes_on_file(target->size);
    ash_release(&journal->allocator, target->data, target->size, 1);
    target->data = copy;
    target->size = size;
    return ASH_OK;
}

/* ---- The file ---- */

/* `is_torn` is set before the write, so a write that fails partway is cut off by the next repair.
 */
static ash_status extend(ash_journal *journal, const ash_bytes *bytes, ash_error *err) {
    if (bytes->failed) {
        return ash_no_memory(err);
    }

    journal->is_torn = true;
    ASH_TRY(ash__file_write_at(journal->file, journal->file_bytes, bytes->data, bytes->size, err));
    journal->is_torn = false;
    journal->file_bytes += bytes->size;
    return ASH_OK;
}

static ash_status add_spare(ash_journal *journal, ash_bytes *compacted, ash_error *err) {
    ash_bytes spare = {.allocator = journal->allocator};
    ash__put_u64(compacted, journal->file_bytes);
    spare.failed = compacted->failed;
    put_record(&spare, 0, compacted->data, compacted->size, SPARE_MARK);

    const ash_status status = extend(journal, &spare, err);
    journal->has_spare = status == ASH_OK;
    ash_bytes_release(&spare);
    return status;
}

/* The old records take more room than the compacted ones, so these never reach the spare. */
static ash_status write_compacted(ash_journal *journal, ash_bytes *compacted, ash_error *err) {
    const size_t size = compacted->size;
    if (!journal->has_spare) {
        ASH_TRY(add_spare(journal, compacted, err));
    }

    ASH_TRY(ash__file_write_at(journal->file, 0, compacted->data, size, err));
    ASH_TRY(ash__file_cut(journal->file, size, err));
    journal->file_bytes = size;
    journal->has_spare = false;
    return ASH_OK;
}

static ash_status compact(ash_journal *journal, ash_error *err) {
    ash_bytes bytes = {.allocator = journal->allocator};
    ash__put(&bytes, file_header, sizeof file_header);
    for (const record *each = &journal->zero; each; each = each->next) {
        if (each->size > 0) {
            put_record(&bytes, each->account, each->data, each->size, END_MARK);
        }
    }

    const ash_status status =
        bytes.failed ? ash_no_memory(err) : write_compacted(journal, &bytes, err);
    ash_bytes_release(&bytes);
    return status;
}

/* Leaves a file that holds its header and whole records, and nothing else. */
static ash_status repair(ash_journal *journal, ash_error *err) {
    if (journal->has_spare) {
        return compact(journal, err);
    }

    if (journal->file_bytes == 0) {
        ASH_TRY(ash__file_write_at(journal->file, 0, file_header, sizeof file_header, err));
        journal->file_bytes = sizeof file_header;
    }
    if (journal->is_torn) {
        ASH_TRY(ash__file_cut(journal->file, journal->file_bytes, err));
        journal->is_torn = false;
    }
    return ASH_OK;
}

static ash_status append(ash_journal *journal, uint64_t account, const void *data, size_t size,
                         ash_error *err) {
    /* After the repair the file's size is known, so a change from outside always shows. */
    ASH_TRY(repair(journal, err));
    ASH_TRY(ash__file_check_size(journal->file, journal->file_bytes, err));

    /* Waiting until the file has doubled keeps the cost of compacting constant for each byte
     * stored. */
    if (journal->file_bytes > 2 * journal->live_bytes + SLACK_BYTES) {
        ASH_TRY(compact(journal, err));
    }

    ash_bytes bytes = {.allocator = journal->allocator};
    put_record(&bytes, account, data, size, END_MARK);

    const ash_status status = extend(journal, &bytes, err);
    ash_bytes_release(&bytes);
    return status;
}

/* Takes each whole record into memory, and gives the offset at which the last one ends: 0 when even
 * the file's header is unfinished. */
static ash_status read_records(ash_journal *journal, ash__reader reader, size_t *end,
                               ash_error *err) {
    const char *name = journal->path;
    *end = 0;
    ASH_TRY(check_header(reader.data, reader.size, name, err));

    /* After a power cut, a file may have its new length and zeros for the data. */
    while (reader.size > sizeof file_header && reader.data[reader.size - 1] == 0) {
        reader.size--;
    }
    ash__take(&reader, sizeof file_header);

    while (!reader.failed) {
        const unsigned char *start = reader.data + reader.at;
        *end = reader.at;

        const uint64_t account = ash__take_u64(&reader);
        const uint32_t length = ash__take_u32(&reader);
        const uint32_t check = ash__take_u32(&reader);
        if (!reader.failed && check != (uint32_t)ash__hash_bytes(0, start, CHECKED_SIZE)) {
            return damaged(name, *end, err);
        }

        const unsigned char *data = ash__take(&reader, length);
        const uint64_t checksum = ash__take_u64(&reader);
        const uint8_t mark = ash__take_u8(&reader);
        if (reader.failed) {
            break;
        }

        if (mark != END_MARK || checksum != ash__hash_bytes(0, start, HEAD_SIZE + (size_t)length)) {
            return damaged(name, *end, err);
        }
        ASH_TRY(replace_record(journal, account, data, length, NULL, err));
    }
    return ASH_OK;
}

/* A whole spare means that compacting was cut short, and that the file's start may be half written.
 */
static ash_status take_records(ash_journal *journal, const ash_source *file, ash_error *err) {
    const ash__reader spare = find_spare(file->data, file->size);
    const ash__reader records =
        spare.data ? spare : (ash__reader){file->data, file->size, 0, false};
    size_t end;
    ASH_TRY(read_records(journal, records, &end, err));

    journal->has_spare = spare.data != NULL;
    journal->file_bytes = journal->has_spare ? file->size : end;
    journal->is_torn = journal->file_bytes < file->size;
    return ASH_OK;
}

/* The lock comes first, so that what is read stays true. */
static ash_status open_file(ash_journal *journal, ash_error *err) {
    const ash_file_desc desc = {
        .path = journal->path, .sync = true, .allocator = journal->allocator, .exclusive = true};
    ash_error cause;

    journal->file = ash_file_open(&desc, &cause);
    if (!journal->file) {
        return ash_fail(err, cause.status, "%s", cause.message);
    }

    ash_bytes bytes = {.allocator = journal->allocator};
    ash_status status = ash_file_read(journal->path, 0, &bytes, err);
    if (status == ASH_OK) {
        status = take_records(journal, &(ash_source){.data = bytes.data, .size = bytes.size}, err);
    }

    ash_bytes_release(&bytes);
    return status == ASH_OK ? repair(journal, err) : status;
}

/* Returns one that has no records and no file, or NULL. */
static ash_journal *create(const ash_allocator *allocator, const char *path, ash_error *err) {
    ash_journal *journal = ash__arena_create(allocator, sizeof *journal, err);
    if (!journal) {
        return NULL;
    }

    journal->allocator = *ash__arena_allocator(journal);
    journal->last = &journal->zero;
    journal->path = ash__copy_text(&journal->allocator, path);
    if (!journal->path) {
        ash__arena_destroy(journal);
        (void)ash_no_memory(err);
        return NULL;
    }
    return journal;
}

ash_journal *ash_journal_open(const ash_journal_desc *desc, ash_error *err) {
    if (!desc || !desc->path) {
        ash_error_set(err, ASH_INVALID, "a journal needs a path");
        return NULL;
    }

    ash_journal *journal = create(&desc->allocator, desc->path, err);
    if (journal && open_file(journal, err) != ASH_OK) {
        ash_journal_close(journal);
        return NULL;
    }
    return journal;
}

void ash_journal_close(ash_journal *journal) {
    if (journal) {
        ash_file_close(journal->file, NULL);
        ash__arena_destroy(journal);
    }
}

ash_status ash_journal_read(const ash_source *source,
                            void (*visit)(void *user, uint64_t account,
                                          const ash_inventory *inventory),
                            void *user, ash_error *err) {
    ash_journal *journal = create(&source->allocator, source->name ? source->name : "journal", err);
    if (!journal) {
        return ASH_NO_MEMORY;
    }

    ash__account account = {.allocator = journal->allocator};
    ash_status status = take_records(journal, source, err);

    for (const record *each = &journal->zero; each && status == ASH_OK; each = each->next) {
        if (each->size == 0) {
            continue;
        }

        ash__account_clear(&account);
        status = ash__read_record(each->data, each->size, each->account, &account, err);
        if (status == ASH_OK) {
            const ash_inventory inventory = ash__account_inventory(&account);
            visit(user, each->account, &inventory);
        }
    }
    ash__arena_destroy(journal);
    return status;
}

/* ---- The ledger ---- */

static ash_status load(void *user, uint64_t account, ash_sink bytes, ash_error *err) {
    const record *found = find_record(user, account);
    if (found && found->size > 0 && !bytes.put(bytes.user, found->data, found->size)) {
        return ash_no_memory(err);
    }
    return ASH_OK;
}

/* The limits are checked on the way in, so that a journal never grows too large to open. */
static ash_status store(void *user, uint64_t account, const void *data, size_t size,
                        ash_error *err) {
    ash_journal *journal = user;
    if (size > MAX_RECORD || journal->live_bytes + size > MAX_LIVE_BYTES) {
        return ash_fail(err, ASH_LIMIT,
                        "%.200s: a journal holds at most %d bytes an account, and %d in all",
                        journal->path, MAX_RECORD, MAX_LIVE_BYTES);
    }
    return replace_record(journal, account, data, size, append, err);
}

ash_ledger ash_journal_ledger(ash_journal *journal) {
    return journal ? (ash_ledger){load, store, journal} : (ash_ledger){0};
}
