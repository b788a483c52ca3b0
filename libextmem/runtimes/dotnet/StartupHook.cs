// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// It is built for .NET Standard 2.0, since a hook that does not load stops the program.
using System;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

[assembly: DefaultDllImportSearchPaths(DllImportSearchPath.AssemblyDirectory)]

internal static class StartupHook
{
    // An array of this size is born in the oldest generation.
    private const int LargeBytes = 100_000;

    private delegate int Collector(int full, int mayOverride);
    private delegate long Counter();

    // Native code keeps these, where the collector cannot see it.
    private static readonly Collector collector = Collect;
    private static readonly Action finalize = () => GC.WaitForPendingFinalizers();
    private static readonly Counter counter = () => GC.CollectionCount(GC.MaxGeneration);

    [DllImport("dotnet.so", EntryPoint = "extmem_dotnet_start")]
    private static extern IntPtr Start(Collector collect, Action finalize, Counter collections);

    [DllImport("dotnet.so", EntryPoint = "extmem_dotnet_has_time")]
    private static extern int HasTime();

    public static void Initialize()
    {
        try
        {
            string usersHooks = Marshal.PtrToStringAnsi(Start(collector, finalize, counter));

            // The first such call makes the runtime copy the environment, and miss later setenv()s.
            if (Environment.GetEnvironmentVariable("DOTNET_STARTUP_HOOKS") != usersHooks)
                Environment.SetEnvironmentVariable("DOTNET_STARTUP_HOOKS", usersHooks);
        }
        catch (TypeLoadException)
        {
            // The native half is missing or does not load. The program runs without extmem.
        }
    }

    private static int Collect(int full, int mayOverride)
    {
        GCLatencyMode mode = GCSettings.LatencyMode;
        bool avoidsPauses = mode == GCLatencyMode.LowLatency || mode == GCLatencyMode.SustainedLowLatency;

        // A collection would end the region, and EndNoGCRegion() would then throw.
        if (mode == GCLatencyMode.NoGCRegion)
            return 0;
        if (full == 0)
            GC.Collect(1);
        else if (mode != GCLatencyMode.Batch && HasTime() != 0 && CollectInBackground())
            return 1;
        else if (GCSettings.LatencyMode == GCLatencyMode.NoGCRegion || (avoidsPauses && mayOverride == 0))
            return 0;
        else
            GC.Collect();
        return 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static WeakReference DropCanary() => new WeakReference(new byte[LargeBytes]);

    private static bool CollectInBackground()
    {
        try
        {
            WeakReference canary = DropCanary();

            GC.Collect(GC.MaxGeneration, GCCollectionMode.Forced, blocking: false);
            for (int steps = 0; steps < 6000 && canary.IsAlive && HasTime() != 0; steps++)
                Thread.Sleep(5);
            return !canary.IsAlive;
        }
        catch (OutOfMemoryException)
        {
            return false;
        }
    }
}
