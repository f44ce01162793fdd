package dev.millrace.coordinator.classic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.ClassicGroups.JoinOutcome.Joined;
import dev.millrace.coordinator.GroupListing.State;
import dev.millrace.proto.ErrorCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Members restart, leave and change their topics, while commits stall and coordinators change. */
class ClassicChurnTest extends ClassicFixture {
    private final List<Client> clients = new ArrayList<>();
    private final Map<Integer, List<String>> assignedIn = new HashMap<>();

    static IntStream seeds() {
        return IntStream.range(0, 30);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void eachGenerationIsAssignedOnceAndTheGroupSettles(int seed) {
        var random = new Random(seed);
        IntStream.range(0, 3).forEach(index -> clients.add(start(index)));
        for (int step = 0; step < 150; step++) {
            int index = random.nextInt(clients.size());
            switch (random.nextInt(20)) {
                case 0 -> clients.set(index, start(index));
                case 1 -> clients.get(index).leave();
                case 2 -> clients.get(index).reading("topic-" + step).join();
                case 3 -> failOver();
                case 4 -> host.stallCommits();
                case 5, 6 -> host.resumeCommits();
                case 7 -> pass(random.nextInt(SESSION_MS));
                default -> step(clients.get(index));
            }
        }

        host.resumeCommits();
        for (int second = 0; second < 40; second++) {
            clients.forEach(this::step);
            pass(1000);
        }
        assertThat(state()).isEqualTo(State.STABLE);
        assertThat(clientIds()).containsExactlyInAnyOrder("0", "1", "2");
        assertThat(clients)
                .allSatisfy(client -> assertThat(client.assignment())
                        .startsWith(group.describe().epoch() + ":" + client.name + "-"));
        var live = group.snapshot();
        failOver();
        assertThat(group.snapshot())
                .usingRecursiveComparison()
                .withEqualsForType(Object::equals, ClassicSnapshot.Member.class)
                .ignoringCollectionOrder()
                .isEqualTo(live);
    }

    private Client start(int index) {
        var client = new Client(Integer.toString(index));
        return (index == 0 ? client.asStatic() : index == 1 ? client.asModern() : client).join();
    }

    /** What a client library would do next. */
    private void step(Client client) {
        if (client.joinAnswer == null) {
            return;
        }
        if (client.joinError() != null || !(client.joinAnswer.value() instanceof Joined joined)) {
            rejoin(client, client.joinError());
        } else if (!client.hasSynced) {
            if (!joined.members().isEmpty()) {
                List<String> members =
                        joined.members().stream().map(peer -> peer.memberId()).toList();
                assertThat(assignedIn.computeIfAbsent(joined.generation(), number -> members))
                        .containsExactlyInAnyOrderElementsOf(members);
            }
            client.sync();
        } else if (client.syncAnswer != null) {
            ErrorCode error = client.syncAnswer.isOk()
                    ? client.heartbeat()
                    : client.syncAnswer.failure().code();
            if (error != null) {
                rejoin(client, error);
            }
        }
    }

    private static void rejoin(Client client, ErrorCode error) {
        if (error == ErrorCode.UNKNOWN_MEMBER || error == ErrorCode.FENCED_INSTANCE) {
            client.id = "";
        }
        client.join();
    }
}
