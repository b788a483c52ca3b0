// SPDX-License-Identifier: GPL-2.0-only
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.function.IntConsumer;

/** As meter.py. */
final class Meter {
    private static int[][] heap;

    private Meter() {
    }

    private static long kib(String key) throws IOException {
        String status = Files.readString(Path.of("/proc/self/status"));
        return Long.parseLong(status.split(key + ":")[1].trim().split(" ")[0]);
    }

    private static double cpu() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis() / 1000.0;
    }

    static void loop(int count, int every, IntConsumer item) throws IOException {
        heap = new int[System.getenv("BIG_HEAP") == null ? 0 : 2_800_000][4];
        int length = count * Integer.parseInt(System.getenv().getOrDefault("TIMES", "1"));
        boolean forced = System.getenv("FORCE_GC") != null;
        Files.writeString(Path.of("/proc/self/clear_refs"), "5");
        long rss = kib("VmRSS");
        double cpu = cpu();
        for (int i = 1; i <= length; i++) {
            item.accept(i);
            if (forced && i % every == 0) {
                System.gc();
            }
        }
        double used = cpu() - cpu;
        System.out.printf(Locale.ROOT, "{\"excess\": %d, \"cpu\": %f}%n", (kib("VmHWM") - rss) / 1024, used);
    }
}
