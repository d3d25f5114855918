// bullet.cpp: the workload of ../brawl.c on Bullet 3.24. It prints nothing for any other.
//
// A machine is a tree of compounds: merged boxes, in chunks that are merged again when bitten, in a
// hull. Bullet needs a body's frame on its principal axes, so one more compound holds the hull
// there.
#include <btBulletDynamicsCommon.h>
#include <malloc.h>

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <deque>
#include <vector>

namespace {

constexpr int MACHINES = 20, ROUNDS = 15, WARM_UP_ROUNDS = 4, ROUND_TICKS = 20;
constexpr int LENGTH = 46, SIDE = 21, CHUNK = 12;
constexpr float BLOCK = 0.25F;

// Bullet multiplies the frictions of two bodies, which gives 0.5.
constexpr float FRICTION = 0.70710678F;

// A bit for each x, by z and y.
using Rows = uint64_t[SIDE][SIDE];

void require(bool condition, const char *what) {
    if (!condition) {
        std::fprintf(stderr, "bullet: the benchmark needs %s\n", what);
        std::exit(1);
    }
}

bool in_model(int x, int y, int z) {
    const int side = std::abs(y - 10);
    const bool hull = z <= 10 && x <= 40 && x + z <= 45 && (z >= 4 || side >= 5);
    const bool dome = z > 10 && (x - 15) * (x - 15) + side * side + (z - 10) * (z - 10) <= 100;
    const bool barrel = x >= 15 && x <= 45 && side <= 1 && std::abs(z - 13) <= 1;

    return x >= 0 && side <= 10 && z >= 0 && (hull || dome || barrel);
}

btVector3 point(int x, int y, int z) {
    return btVector3(float(x), float(y), float(z)) * BLOCK;
}

// ---- Shapes ----

struct Chunk {
    int x, y, z;
    btCompoundShape shape;
    std::deque<btBoxShape> boxes;

    Chunk(int x, int y, int z) : x(x), y(y), z(z) {
    }

    // Takes the box that starts with a run of bits in one row, as wide and then as high as it goes.
    void take_box(Rows &left, uint64_t run, int row, int layer) {
        const auto has_run = [&](uint64_t bits) { return (bits & run) == run; };
        int row_end = row + 1;
        int layer_end = layer + 1;

        while (row_end < std::min(y + CHUNK, SIDE) && has_run(left[layer][row_end])) {
            row_end++;
        }
        while (layer_end < std::min(z + CHUNK, SIDE) &&
               std::all_of(left[layer_end] + row, left[layer_end] + row_end, has_run)) {
            layer_end++;
        }
        for (int k = layer; k < layer_end; k++) {
            std::for_each(left[k] + row, left[k] + row_end, [&](uint64_t &bits) { bits &= ~run; });
        }

        const btVector3 low = point(__builtin_ctzll(run), row, layer);
        const btVector3 high = point(64 - __builtin_clzll(run), row_end, layer_end);
        shape.addChildShape(btTransform(btMatrix3x3::getIdentity(), (low + high) / 2),
                            &boxes.emplace_back((high - low) / 2));
    }

    void merge(const Rows &rows) {
        Rows left;
        std::memcpy(left, rows, sizeof left);
        while (shape.getNumChildShapes() > 0) {
            shape.removeChildShapeByIndex(shape.getNumChildShapes() - 1);
        }
        boxes.clear();

        for (int layer = z; layer < std::min(z + CHUNK, SIDE); layer++) {
            for (int row = y; row < std::min(y + CHUNK, SIDE); row++) {
                while (const uint64_t bits = left[layer][row] & ((1ULL << CHUNK) - 1) << x) {
                    take_box(left, bits & ~(bits + (bits & -bits)), row, layer);
                }
            }
        }
        shape.recalculateLocalAabb();
    }
};

// ---- Machines ----

struct Machine {
    Rows rows = {};
    double sums[4][4] = {}; // Over the blocks, of the products of x, y, z and 1.
    std::deque<Chunk> chunks;
    btCompoundShape hull;
    btCompoundShape holder;
    btTransform principal = btTransform::getIdentity(); // The body's frame, in the hull's.
    btRigidBody body{1, nullptr, &holder};

    explicit Machine(int number) {
        for (int i = 0; i < LENGTH * SIDE * SIDE; i++) {
            const int x = i % LENGTH, y = i / LENGTH % SIDE, z = i / LENGTH / SIDE;

            set_block(x, y, z, in_model(x, y, z));
            if (x % CHUNK == 0 && y % CHUNK == 0 && z % CHUNK == 0) {
                chunks.emplace_back(x, y, z);
            }
        }
        for (Chunk &chunk : chunks) {
            chunk.merge(rows);
            hull.addChildShape(btTransform::getIdentity(), &chunk.shape);
        }
        holder.addChildShape(btTransform::getIdentity(), &hull);
        weigh();

        const btMatrix3x3 turn(btQuaternion(0, 0, float(number - 10), 5).normalized());
        const btVector3 spot(float(number % 5 * 14 - 28), float(number / 5 * 14 - 21),
                             principal.getOrigin().z());
        body.setCenterOfMassTransform(btTransform(turn * principal.getBasis(), spot));
        body.setFriction(FRICTION);
        body.setActivationState(DISABLE_DEACTIVATION);
    }

    float mass() const {
        return float(sums[3][3]);
    }

    void set_block(int x, int y, int z, bool alive) {
        const int terms[4] = {x, y, z, 1};
        if (x < 0 || y < 0 || y >= SIDE || z < 0 || z >= SIDE || (rows[z][y] >> x & 1) == alive) {
            return;
        }

        rows[z][y] ^= 1ULL << x;
        for (int i = 0; i < 16; i++) {
            sums[i / 4][i % 4] += (alive ? 1 : -1) * terms[i / 4] * terms[i % 4];
        }
    }

    // The blocks stay where they are, and as fast, while the body's frame moves under them.
    void weigh() {
        btVector3 centre;
        btMatrix3x3 spread;
        for (int i = 0; i < 3; i++) {
            centre[i] = float(sums[i][3] / mass() + 0.5) * BLOCK;
            for (int j = 0; j < 3; j++) {
                spread[i][j] = float(sums[i][j] - sums[i][3] * sums[j][3] / mass()) * BLOCK * BLOCK;
            }
        }

        btMatrix3x3 axes;
        spread.diagonalize(axes, 1e-6F, 20);
        const btVector3 along(spread[0][0], spread[1][1], spread[2][2]);
        const float total = along.x() + along.y() + along.z() + mass() * BLOCK * BLOCK / 6;

        const btTransform pose = body.getCenterOfMassTransform() * principal.inverse();
        principal = btTransform(axes, centre);
        body.setLinearVelocity(
            body.getVelocityInLocalPoint(pose(centre) - body.getCenterOfMassPosition()));
        body.setMassProps(mass(), btVector3(total, total, total) - along);
        body.setCenterOfMassTransform(pose * principal);
        holder.updateChildTransform(0, principal.inverse());
    }

    void bite(int x, int y, int z) {
        for (int i = 0; i < 125; i++) {
            const int u = i % 5 - 2, v = i / 5 % 5 - 2, w = i / 25 - 2;
            if (u * u + v * v + w * w <= 5) {
                set_block(x + u, y + v, z + w, false);
            }
        }

        const auto reaches = [](int at, int start) {
            return at + 2 >= start && at - 2 < start + CHUNK;
        };
        for (size_t i = 0; i < chunks.size(); i++) {
            if (reaches(x, chunks[i].x) && reaches(y, chunks[i].y) && reaches(z, chunks[i].z)) {
                chunks[i].merge(rows);
                hull.updateChildTransform(int(i), btTransform::getIdentity(), false);
            }
        }
        hull.recalculateLocalAabb();
        weigh();
    }

    void pull() {
        const btVector3 &at = body.getCenterOfMassPosition();
        const btVector3 &v = body.getLinearVelocity();
        const btVector3 u = btVector3(-at.x(), -at.y(), 0).safeNormalize();

        body.applyCentralForce(
            btVector3(15 * u.x() + 6 * u.y() - v.x(), 15 * u.y() - 6 * u.x() - v.y(), 0) * mass());
    }

    bool is_above_ground() const {
        const btTransform pose = body.getCenterOfMassTransform() * principal.inverse();
        bool above = true;

        for (int i = 0; i < LENGTH * SIDE * SIDE; i++) {
            const int x = i % LENGTH, y = i / LENGTH % SIDE, z = i / LENGTH / SIDE;
            above &=
                !(rows[z][y] >> x & 1) || pose(point(2 * x + 1, 2 * y + 1, 2 * z + 1) / 2).z() > 0;
        }
        return above;
    }
};

// ---- The brawl ----

struct Site {
    int machine, x, y, z;
};

std::vector<Site> shuffled_sites() {
    std::vector<Site> sites;
    for (int i = 0; i < MACHINES * 250; i++) {
        const int x = i % 10 * 5, y = i / 10 % 5 * 5, z = i / 50 % 5 * 5;

        if (in_model(x, y, z) &&
            !(in_model(x - 1, y, z) && in_model(x + 1, y, z) && in_model(x, y - 1, z) &&
              in_model(x, y + 1, z) && in_model(x, y, z - 1) && in_model(x, y, z + 1))) {
            sites.push_back({i / 250, x, y, z});
        }
    }

    uint64_t state = 1;
    for (size_t i = sites.size() - 1; i > 0; i--) {
        uint64_t z = state += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        std::swap(sites[i], sites[(z ^ z >> 31) % (i + 1)]);
    }
    return sites;
}

size_t count_touching(btDispatcher &dispatcher) {
    std::bitset<MACHINES> touching;

    for (int i = 0; i < dispatcher.getNumManifolds(); i++) {
        const btPersistentManifold *pair = dispatcher.getManifoldByIndexInternal(i);
        const int first = pair->getBody0()->getUserIndex();
        const int second = pair->getBody1()->getUserIndex();

        for (int k = 0; first >= 0 && second >= 0 && k < pair->getNumContacts(); k++) {
            if (pair->getContactPoint(k).getDistance() < 0.02F) {
                touching.set(size_t(first)).set(size_t(second));
            }
        }
    }
    return touching.count();
}

void brawl() {
    // Against a plane, Bullet would test every box of a compound.
    btBoxShape floor_shape(btVector3(200, 200, 4));
    btRigidBody floor(0, nullptr, &floor_shape);
    floor.translate(btVector3(0, 0, -4));
    floor.setFriction(FRICTION);
    std::deque<Machine> machines;

    btDefaultCollisionConstructionInfo room;
    room.m_defaultMaxPersistentManifoldPoolSize = 32768;
    room.m_defaultMaxCollisionAlgorithmPoolSize = 32768;
    btDefaultCollisionConfiguration configuration(room);
    btCollisionDispatcher dispatcher(&configuration);
    btDbvtBroadphase broad_phase;
    btSequentialImpulseConstraintSolver solver;
    btDiscreteDynamicsWorld world(&dispatcher, &broad_phase, &solver, &configuration);

    // As many passes as Ashlar's four substeps make.
    world.getSolverInfo().m_numIterations = 8;
    world.setGravity(btVector3(0, 0, -10));
    world.addRigidBody(&floor);
    for (int i = 0; i < MACHINES; i++) {
        machines.emplace_back(i).body.setUserIndex(i);
        world.addRigidBody(&machines.back().body);
    }

    const std::vector<Site> sites = shuffled_sites();
    const Site *site = sites.data();
    const auto run = [&](int ticks, int bites) {
        const std::clock_t start = std::clock();

        for (int tick = 0; tick < ticks; tick++) {
            for (const Site *end = site + bites; site < end; site++) {
                machines[size_t(site->machine)].bite(site->x, site->y, site->z);
            }
            for (Machine &machine : machines) {
                machine.pull();
            }
            world.stepSimulation(1.0F / 60, 0);
        }
        return double(std::clock() - start) * 1e6 / CLOCKS_PER_SEC / ticks;
    };

    double times[ROUNDS];
    run(360, 0);
    for (double &time : times) {
        time = run(ROUND_TICKS, 3);
    }
    std::sort(times + WARM_UP_ROUNDS, times + ROUNDS);

    double blocks = 0;
    for (const Machine &machine : machines) {
        require(machine.is_above_ground(), "every block above the ground");
        blocks += machine.mass();
    }
    require(count_touching(dispatcher) >= 18, "the machines in contact");
    std::printf("bullet\tbrawl\t%.3f\tus/tick\t%.0f\n", times[(ROUNDS + WARM_UP_ROUNDS) / 2],
                blocks);
}

} // namespace

int main(int argc, char **argv) {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);

    if (argc == 1 || std::any_of(argv + 1, argv + argc, [](const char *name) {
            return std::strcmp(name, "brawl") == 0;
        })) {
        brawl();
    }
    return 0;
}
