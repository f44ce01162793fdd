package dev.millrace.runtime.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import dev.millrace.runtime.Worker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SimulationTest {
    private final Simulation sim = new Simulation(42);
    private final Machine machine = sim.addMachine("one");
    private final Loop loop = machine.loop();
    private final List<String> events = new ArrayList<>();

    @Test
    void timersFireInVirtualTimeUntilCancelled() {
        Timer repeating = loop.repeat(400, () -> events.add("tick " + sim.nowMs()));
        loop.schedule(1_000, repeating::cancel);
        loop.schedule(500, () -> events.add("cancelled")).cancel();
        loop.schedule(Long.MAX_VALUE, () -> events.add("never"));
        sim.runFor(3_600_000);
        assertThat(events).containsExactly("tick 400", "tick 800");
    }

    @Test
    void tasksRunInOrder() {
        List<String> names = IntStream.range(0, 500).mapToObj(Integer::toString).toList();
        names.forEach(name -> loop.execute(() -> events.add(name)));
        sim.runFor(1);
        assertThat(events).isEqualTo(names);
    }

    @Test
    void aSeedReplaysExactlyAndAnotherInterleavesDifferently() {
        assertThat(interleaving(1)).isEqualTo(interleaving(1)).isNotEqualTo(interleaving(2));
        assertThat(interleaving(1))
                .filteredOn(job -> job.startsWith("a"))
                .hasSize(10)
                .isSorted();
    }

    private static List<String> interleaving(long seed) {
        Simulation simulation = new Simulation(seed);
        Loop loop = simulation.addMachine("one").loop();
        List<String> done = new ArrayList<>();
        for (String name : List.of("a", "b")) {
            Worker worker = loop.newWorker(name);
            IntStream.range(0, 10).forEach(i -> worker.submit(() -> name + i, done::add, loop::fail));
        }
        simulation.runFor(1_000);
        return done;
    }

    @Test
    void aJobsIoErrorGoesToItsCallback() {
        loop.newWorker("w")
                .<String>submit(
                        () -> {
                            throw new IOException("full");
                        },
                        events::add,
                        error -> events.add(error.getMessage()));
        sim.runFor(100);
        assertThat(events).containsExactly("full");
    }

    @Test
    void aFailureNamesTheSeedAndTheMachine() {
        loop.schedule(5, () -> loop.fail(new IllegalStateException("bug")));
        assertThatThrownBy(() -> sim.runFor(10))
                .hasMessageStartingWith("seed 42, at 5 ms: one failed")
                .hasRootCauseMessage("bug");
    }

    @Test
    void aConditionThatNeverHoldsFailsTheRun() {
        assertThatThrownBy(() -> sim.runUntil(() -> false, 10)).hasMessageContaining("within 10 ms");
    }

    @Test
    void aPauseHoldsEventsAndKeepsTheirOrder() {
        loop.schedule(20, () -> events.add("second " + sim.nowMs()));
        loop.schedule(10, () -> events.add("first " + sim.nowMs()));
        machine.pause(100);
        sim.runFor(200);
        assertThat(events).containsExactly("first 100", "second 100");
    }

    @Test
    void aStalledDiskHoldsJobsButNotTheLoop() {
        machine.stallDisk(100);
        loop.newWorker("w").submit(() -> "job", events::add, loop::fail);
        loop.schedule(99, () -> events.add("timer"));
        sim.runFor(200);
        assertThat(events).containsExactly("timer", "job");
    }

    @Test
    void nothingOfADeadProcessRunsAfterARestart() {
        loop.execute(() -> events.add("task"));
        loop.schedule(10, () -> events.add("timer"));
        loop.newWorker("w").submit(() -> events.add("job"), added -> {}, loop::fail);
        machine.restart();
        machine.loop().execute(() -> events.add("new"));
        sim.runFor(100);
        assertThat(events).containsExactly("new");
    }
}
