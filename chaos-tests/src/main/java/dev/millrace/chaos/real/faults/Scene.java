package dev.millrace.chaos.real.faults;

import static java.util.stream.Collectors.joining;

import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.chaos.real.cluster.ProcessCluster;
import io.grpc.StatusRuntimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One playing of one fault: its choices, and what it has to say of itself. */
public final class Scene {
    private static final long ASK_AGAIN_MS = 100;

    private final Stage stage;
    private final SplittableRandom random;
    private final List<String> details = new ArrayList<>();
    private Supplier<Optional<String>> whyNotRecovered = Optional::empty;
    private @Nullable String doubt;

    public Scene(Stage stage, SplittableRandom random) {
        this.stage = stage;
        this.random = random;
    }

    public String details() {
        return String.join("; ", details) + (doubt == null ? "" : "; does not count: " + doubt);
    }

    /** False if the fault cannot be shown to have happened. */
    public boolean counts() {
        return doubt == null;
    }

    /** What this fault asks of recovery, beyond a whole cluster. */
    public Optional<String> whyNotRecovered() {
        return whyNotRecovered.get();
    }

    Stage stage() {
        return stage;
    }

    ProcessCluster cluster() {
        return stage.cluster();
    }

    SplittableRandom random() {
        return random;
    }

    List<Node> allNodes() {
        return cluster().nodes();
    }

    Node anyNode() {
        return pick(allNodes());
    }

    Node controller() {
        return cluster().node(ask(anyNode().api()::quorum).getLeaderId());
    }

    /** For a question before the fault, which may meet an election on a busy machine. */
    <T> T ask(Supplier<T> call) {
        long endMs = stage.clock().nowMs() + stage.deadline().toMillis();
        while (true) {
            try {
                return call.get();
            } catch (StatusRuntimeException e) {
                if (stage.clock().nowMs() > endMs) {
                    throw e;
                }
                stage.clock().sleep(ASK_AGAIN_MS);
            }
        }
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    void say(String detail) {
        details.add(detail);
    }

    void say(List<Node> victims) {
        say(
                victims.size() == allNodes().size()
                        ? "all nodes"
                        : victims.stream().map(Node::toString).collect(joining(", ")));
    }

    /** The fault does not count, for this reason, unless {@link #confirm} follows. */
    void discount(String why) {
        doubt = why;
    }

    void confirm(String proof) {
        doubt = null;
        say(proof);
    }

    void recoveryNeeds(Supplier<Optional<String>> obstacle) {
        whyNotRecovered = obstacle;
    }

    /** Long enough for the others to notice a silence, and to act on it. */
    void hold() {
        stage.clock().sleep(random.nextLong(3_000, 5_000));
    }

    /** Sometimes shorter than a lease, and sometimes longer. */
    void holdBriefly() {
        stage.clock().sleep(random.nextLong(2_000));
    }
}
