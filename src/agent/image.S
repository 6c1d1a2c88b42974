// The agent's file, as data.
	.section .rodata
	.globl agent_image, agent_image_end
agent_image:
	.incbin AGENT_PATH
agent_image_end:

	.section .note.GNU-stack, "", %progbits
