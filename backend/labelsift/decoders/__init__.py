"""Native decoders of audio, video and PDF. They can hang, crash or fill the memory, so they run in a child process.

`capped` starts and calls that child, also for costly images. The other modules run inside it, and import little, so
that it starts quickly.
"""
