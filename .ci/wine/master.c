/* A small OSMP master for Windows: steps an unpacked FMU through a trace and writes each fresh scan.
 *
 *     master 2|3 DLL TOKEN RESOURCES TRACE OUT  INPUT OUTPUT FRESH
 *
 * The last three are value references. For FMI 2 a port's are those of base.lo, which base.hi and size follow. */

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#define STEP_S 0.1

typedef struct {
    const uint8_t *bytes;
    size_t size;
} Message;

static HMODULE library;
static uint32_t input, output, fresh;

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "master: %s failed\n", what);
        exit(1);
    }
}

static void *function(const char *name) {
    FARPROC found = GetProcAddress(library, name);
    require(found, name);
    return (void *)found;
}

#define CALL(result, name, types, ...) ((result(*) types)function(#name))(__VA_ARGS__)
#define OK(name, types, ...) require(CALL(int, name, types, __VA_ARGS__) == 0, #name)

static void log_fmi2(void *environment, const char *name, int status, const char *category, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

static void log_fmi3(void *environment, int status, const char *category, const char *message) {
    fprintf(stderr, "%s\n", message);
}

static void *start2(const char *token, const char *resources) {
    static const void *callbacks[5] = {log_fmi2, calloc, free};
    void *fmu = CALL(void *, fmi2Instantiate, (const char *, int, const char *, const char *, void *, int, int), "wine",
                     1, token, resources, callbacks, 0, 0);
    require(fmu, "fmi2Instantiate");
    OK(fmi2SetupExperiment, (void *, int, double, double, int, double), fmu, 0, 0, 0, 0, 0);
    OK(fmi2EnterInitializationMode, (void *), fmu);
    OK(fmi2ExitInitializationMode, (void *), fmu);
    return fmu;
}

static void *start3(const char *token, const char *resources) {
    void *fmu = CALL(void *, fmi3InstantiateCoSimulation,
                     (const char *, const char *, const char *, bool, bool, bool, bool, void *, size_t, void *, void *,
                      void *),
                     "wine", token, resources, false, false, false, false, NULL, 0, NULL, log_fmi3, NULL);
    require(fmu, "fmi3InstantiateCoSimulation");
    OK(fmi3EnterInitializationMode, (void *, bool, double, double, bool, double), fmu, false, 0, 0, false, 0);
    OK(fmi3ExitInitializationMode, (void *), fmu);
    return fmu;
}

/* Each step gives the new scan, or no bytes. */
static Message step2(void *fmu, double time_s, Message view) {
    uint32_t in[3] = {input, input + 1, input + 2}, out[3] = {output, output + 1, output + 2}, is_fresh;
    uint32_t port[3] = {(uintptr_t)view.bytes, (uintptr_t)view.bytes >> 32, view.size};
    OK(fmi2SetInteger, (void *, uint32_t *, size_t, uint32_t *), fmu, in, 3, port);
    OK(fmi2DoStep, (void *, double, double, int), fmu, time_s, STEP_S, 1);
    OK(fmi2GetInteger, (void *, uint32_t *, size_t, uint32_t *), fmu, out, 3, port);
    OK(fmi2GetBoolean, (void *, uint32_t *, size_t, uint32_t *), fmu, &fresh, 1, &is_fresh);
    return (Message){(uint8_t *)((uintptr_t)port[1] << 32 | port[0]), is_fresh ? port[2] : 0};
}

static Message step3(void *fmu, double time_s, Message view) {
    bool flags[3], is_fresh;
    double reached_s;
    Message scan;
    OK(fmi3SetBinary, (void *, uint32_t *, size_t, size_t *, void *, size_t), fmu, &input, 1, &view.size, &view.bytes, 1);
    OK(fmi3DoStep, (void *, double, double, bool, bool *, bool *, bool *, double *), fmu, time_s, STEP_S, true,
       &flags[0], &flags[1], &flags[2], &reached_s);
    OK(fmi3GetBinary, (void *, uint32_t *, size_t, size_t *, void *, size_t), fmu, &output, 1, &scan.size, &scan.bytes, 1);
    OK(fmi3GetBoolean, (void *, uint32_t *, size_t, bool *, size_t), fmu, &fresh, 1, &is_fresh, 1);
    return (Message){scan.bytes, is_fresh ? scan.size : 0};
}

int main(int count, char **arguments) {
    require(count == 10, "reading the arguments");
    bool is_fmi2 = atoi(arguments[1]) == 2;
    input = atoi(arguments[7]), output = atoi(arguments[8]), fresh = atoi(arguments[9]);
    FILE *trace = fopen(arguments[5], "rb"), *scans = fopen(arguments[6], "wb");
    require(trace && scans, "opening the traces");
    require((library = LoadLibraryA(arguments[2])), "loading the library");

    void *fmu = (is_fmi2 ? start2 : start3)(arguments[3], arguments[4]);
    uint32_t size;
    for (int step = 0; fread(&size, 4, 1, trace) == 1; step++) {
        uint8_t *view = malloc(size);
        require(view && fread(view, 1, size, trace) == size, "reading a frame");
        Message scan = (is_fmi2 ? step2 : step3)(fmu, step * STEP_S, (Message){view, size});
        size = scan.size;
        require(!size || (fwrite(&size, 4, 1, scans) && fwrite(scan.bytes, size, 1, scans)), "writing a scan");
        free(view);
    }
    if (is_fmi2) {
        OK(fmi2Terminate, (void *), fmu);
        CALL(void, fmi2FreeInstance, (void *), fmu);
    } else {
        OK(fmi3Terminate, (void *), fmu);
        CALL(void, fmi3FreeInstance, (void *), fmu);
    }
    require(FreeLibrary(library) && !GetModuleHandleA("osiray.dll"), "unloading the library");
    require(fclose(scans) == 0, "closing the output");
    return 0;
}
