package dev.millrace.coordinator.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import dev.millrace.coordinator.ClassicGroups.JoinOutcome;
import dev.millrace.coordinator.ClassicGroups.Synced;
import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Tag;
import org.jspecify.annotations.Nullable;

/** Members of every kind come, go, dawdle and lose messages, while topics change and the coordinator fails over. */
class ModelTest {
    private static final int SESSION_MS = 10_000;

    @Property(seed = "1", tries = 25)
    @Tag("A41")
    @Tag("A42")
    void noPartitionHasTwoOwnersAndTheGroupSettles(@ForAll long seed) {
        new Run(new Random(seed)).play();
    }

    private static final class Run {
        private final Hosted hosted = new Hosted();
        private final Random random;
        private final List<Actor> actors = new ArrayList<>();
        private boolean faulty = true;
        private int names;

        Run(Random random) {
            this.random = random;
        }

        void play() {
            hosted.topics.create("orders", 1 + random.nextInt(random.nextBoolean() ? 8 : 200));
            hosted.topics.create("audit", 3);
            for (int step = 0; step < 150; step++) {
                act();
                hosted.simulation.runFor(random.nextInt(random.nextInt(10) == 0 ? 4_000 : 200));
            }
            faulty = false;
            start(new Modern(null));
            hosted.simulation.runFor(4 * SESSION_MS);

            assertThat(hosted.isStable()).as("%s", hosted.group.describe()).isTrue();
            assertThat(hosted.memberIds()).hasSameSizeAs(actors);
            int subscribed = hosted.announced.stream()
                    .map(hosted.image()::topic)
                    .filter(Objects::nonNull)
                    .mapToInt(topic -> topic.partitions().size())
                    .sum();
            assertThat(actors.stream().flatMap(actor -> actor.reading().stream()))
                    .hasSize(subscribed)
                    .doesNotHaveDuplicates();
        }

        private void act() {
            switch (random.nextInt(12)) {
                case 0, 1 -> start(new Modern(random.nextBoolean() ? null : "instance" + random.nextInt(3)));
                case 2 -> start(new Classic());
                case 3, 4, 5 -> {
                    if (!actors.isEmpty()) {
                        actors.remove(random.nextInt(actors.size())).stop(random.nextInt(4) > 0);
                    }
                }
                case 6 -> changeTopic(random.nextBoolean() ? "orders" : "audit");
                case 7 -> {
                    hosted.host.stallCommits();
                    hosted.simulation.runFor(random.nextInt(300));
                    hosted.failOver();
                }
                case 8 -> {
                    hosted.simulation.runUntil(() -> hosted.uncommitted == 0, 1_000);
                    GroupDescription live = hosted.group.describe();
                    hosted.failOver();
                    assertThat(hosted.group.describe().members()).isEqualTo(live.members());
                    assertThat(hosted.group.describe().epoch()).isEqualTo(live.epoch());
                }
                default -> {}
            }
        }

        private void changeTopic(String name) {
            Topic topic = hosted.image().topic(name);
            if (topic == null) {
                hosted.topics.create(name, 1 + random.nextInt(8));
            } else if (random.nextInt(3) == 0) {
                hosted.topics.delete(name);
            } else {
                hosted.topics.grow(name, topic.partitions().size() + 1);
            }
        }

        private void start(Actor actor) {
            actors.add(actor);
            actor.callLater();
        }

        private boolean fault(int oneIn) {
            return faulty && random.nextInt(oneIn) == 0;
        }

        /** Reads only while its lease runs, counted from when it sent the last heartbeat that was answered. */
        private abstract class Actor {
            private long leaseEndMs;
            private int calls;

            abstract MemberRef ref();

            abstract Set<PartitionId> owned();

            abstract void forget();

            abstract void call();

            abstract void stop(boolean cleanly);

            Set<PartitionId> reading() {
                return hosted.simulation.nowMs() < leaseEndMs ? owned() : Set.of();
            }

            void callLater() {
                int call = ++calls;
                hosted.simulation.schedule(random.nextInt(fault(60) ? 2 * SESSION_MS : 300), () -> {
                    if (call == calls && actors.contains(this)) {
                        call();
                    }
                });
            }

            /** The answer may be slow or lost, and one to an earlier call is ignored. */
            <T> Consumer<T> answer(Predicate<T> renewsLease, Consumer<T> handler) {
                int call = ++calls;
                long sentMs = hosted.simulation.nowMs();
                return answer -> hosted.simulation.schedule(random.nextInt(50), () -> {
                    if (call != calls || !actors.contains(this)) {
                        return;
                    }
                    callLater();
                    if (!fault(6)) {
                        handler.accept(answer);
                        leaseEndMs = renewsLease.test(answer) ? sentMs + SESSION_MS - 1 : leaseEndMs;
                        checkOwnership();
                    }
                });
            }

            void refused(Failure failure) {
                if (!failure.code().isRetriable()) {
                    forget();
                }
            }

            private void checkOwnership() {
                Set<PartitionId> mine = reading();
                for (Actor other : actors) {
                    if (other != this) {
                        assertThat(Sets.intersection(other.reading(), mine)).isEmpty();
                    }
                }
                if (!mine.isEmpty()) {
                    assertThat(hosted.group.whyNoCommit(ref(), mine)).isEmpty();
                }
            }
        }

        private final class Modern extends Actor {
            private final Client client = new Client(hosted, "modern" + names++, "orders");
            private final boolean parks = random.nextBoolean();
            private Set<PartitionId> told = Set.of();
            private Set<PartitionId> owned = Set.of();

            Modern(@Nullable String instanceId) {
                boolean taken = actors.stream()
                        .anyMatch(actor -> Objects.equals(actor.ref().instanceId(), instanceId));
                client.instanceId = taken ? null : instanceId;
                client.sessionTimeoutMs = SESSION_MS;
                client.assignor = List.of("", "uniform", "range").get(random.nextInt(3));
            }

            @Override
            MemberRef ref() {
                return client.ref();
            }

            @Override
            Set<PartitionId> owned() {
                return owned;
            }

            @Override
            void forget() {
                client.epoch = Heartbeat.JOIN;
                told = Set.of();
                owned = Set.of();
            }

            @Override
            void call() {
                if (fault(30)) {
                    client.pattern = random.nextBoolean() ? "a.*" : "";
                }
                if (fault(80)) {
                    forget();
                }
                takeUp();
                client.owned = client.epoch != Heartbeat.JOIN && fault(4) ? null : owned;
                hosted.group.heartbeat(client.heartbeat(parks ? 2_000 : 0), answer(Result::isOk, this::heard));
                if (parks && (fault(3) || !owned.equals(told))) {
                    hosted.simulation.schedule(random.nextInt(500), this::callLater);
                }
            }

            private void heard(Result<Membership> answer) {
                if (!answer.isOk()) {
                    refused(answer.failure());
                    return;
                }
                client.epoch = answer.value().epoch();
                told = Objects.requireNonNullElse(answer.value().assignment(), told);
                takeUp();
            }

            private void takeUp() {
                owned = fault(3) ? owned : told;
            }

            @Override
            void stop(boolean cleanly) {
                if (cleanly) {
                    client.epoch = random.nextBoolean() ? Heartbeat.LEAVE : Heartbeat.LEAVE_FOR_NOW;
                    hosted.group.heartbeat(client.heartbeat(0), answer -> {});
                }
            }
        }

        private final class Classic extends Actor {
            private final ClassicClient client = new ClassicClient(hosted, random.nextBoolean());
            private Runnable next = this::join;

            @Override
            MemberRef ref() {
                return client.ref();
            }

            @Override
            Set<PartitionId> owned() {
                return client.owned;
            }

            @Override
            void forget() {
                client.owned = Set.of();
                next = this::join;
            }

            @Override
            void call() {
                next.run();
            }

            private void join() {
                if (reading().isEmpty()) {
                    forget();
                }
                hosted.group.join(client.beginJoin(), answer(joined -> false, (Result<JoinOutcome> joined) -> {
                    if (!joined.isOk()) {
                        client.id = joined.failure().code() == ErrorCode.UNKNOWN_MEMBER ? "" : client.id;
                        refused(joined.failure());
                    } else if (joined.value() instanceof JoinOutcome.Joined member) {
                        client.generation = member.generation();
                        next = this::sync;
                    } else if (joined.value() instanceof JoinOutcome.IdRequired required) {
                        client.id = required.memberId();
                    }
                }));
            }

            private void sync() {
                MetadataImage image = hosted.image();
                hosted.group.sync(client.sync(), answer(Result::isOk, (Result<Synced> synced) -> {
                    if (synced.isOk()) {
                        client.owned = ClassicClient.read(synced.value(), image);
                        next = this::heartbeat;
                    } else {
                        refused(synced.failure());
                    }
                }));
            }

            private void heartbeat() {
                hosted.group.heartbeat(ref(), answer(Optional::isEmpty, (Optional<Failure> failure) -> {
                    if (failure.isPresent()) {
                        next = this::join;
                        refused(failure.get());
                    }
                }));
            }

            @Override
            void stop(boolean cleanly) {
                if (cleanly) {
                    hosted.group.leave(List.of(ref()), answer -> {});
                }
            }
        }
    }
}
