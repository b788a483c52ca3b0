// SPDX-License-Identifier: GPL-2.0-only
using System;
using System.IO;
using System.Linq;

// As meter.py.
internal static class Meter
{
    private static long KiB(string key) =>
        long.Parse(File.ReadAllText("/proc/self/status").Split(key + ":")[1].Trim().Split(' ')[0]);

    private static string Setting(string name) => Environment.GetEnvironmentVariable(name);

    public static void Loop(int count, int every, Action item)
    {
        var heap = Enumerable.Range(0, Setting("BIG_HEAP") == null ? 0 : 2_100_000).Select(_ => new int[4]).ToArray();
        int length = count * int.Parse(Setting("TIMES") ?? "1");
        bool forced = Setting("FORCE_GC") != null;

        File.WriteAllText("/proc/self/clear_refs", "5");
        long rss = KiB("VmRSS");
        TimeSpan before = Environment.CpuUsage.TotalTime;
        for (int i = 1; i <= length; i++)
        {
            item();
            if (forced && i % every == 0)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
        double cpu = (Environment.CpuUsage.TotalTime - before).TotalSeconds;
        Console.WriteLine($"{{\"excess\": {(KiB("VmHWM") - rss) / 1024}, \"cpu\": {cpu}}}");
        GC.KeepAlive(heap);
    }
}
