package dev.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tag;
import net.jqwik.api.Tuple;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import net.jqwik.api.lifecycle.AroundPropertyHook;
import net.jqwik.api.lifecycle.PropertyExecutionResult;
import net.jqwik.api.lifecycle.PropertyExecutor;
import net.jqwik.api.lifecycle.PropertyLifecycleContext;

/** {@code -Dmillrace.seeds=2000} makes more tries. Each killed process leaks its buffers, which limits them. */
class StoreModelTest {
    /** Sets the number of tries, and checks that they met all that they are for. */
    static final class Tries implements AroundPropertyHook {
        @Override
        public PropertyExecutionResult aroundProperty(PropertyLifecycleContext context, PropertyExecutor property) {
            context.attributes().setTries(Integer.getInteger("millrace.seeds", 40));
            PropertyExecutionResult result = property.execute();
            if (result.status() == PropertyExecutionResult.Status.SUCCESSFUL) {
                assertThat(((StoreModelTest) context.testInstance()).seen).containsOnly(ModelEvent.values());
            }
            return result;
        }
    }

    private final Set<ModelEvent> seen = EnumSet.noneOf(ModelEvent.class);

    @Property(seed = "1", edgeCases = EdgeCasesMode.NONE)
    @AddLifecycleHook(Tries.class)
    @Tag("A21")
    @Tag("A22")
    @Tag("A24")
    @Tag("A28")
    @Tag("A32")
    @Tag("B17")
    void keepsAllThatItReportedSyncedAndAnswersLikeTheModel(@ForAll long seed, @ForAll("steps") List<ModelStep> steps)
            throws IOException {
        new ModelRun(seed, seen).run(steps);
    }

    /** A failure shrinks to fewer steps. */
    @Provide
    Arbitrary<List<ModelStep>> steps() {
        List<Tuple.Tuple2<Integer, ModelStep>> weighted = Arrays.stream(ModelStep.values())
                .map(step -> Tuple.of(step.weight, step))
                .toList();
        return Arbitraries.frequency(weighted).list().ofMaxSize(600).withSizeDistribution(RandomDistribution.uniform());
    }
}
